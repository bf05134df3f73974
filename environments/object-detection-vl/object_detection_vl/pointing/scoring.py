"""Grades points. docs/questions.md has the rules."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from object_detection_vl.frames import LARGEST_SIDE, points_from_grid
from object_detection_vl.label_words import spellings
from object_detection_vl.parsing.points import Points, read_points
from object_detection_vl.pointing.matching import match
from object_detection_vl.scoring import IOU_WEIGHT, LABEL_WEIGHT, check_options, label_key, read_truth
from visgeo.answers import Reply
from visgeo.errors import VisgeoError, brief

PASS_METRIC = "point_reward"


def _check_labels(labels: Any) -> None:
    if labels is None:
        return
    if not isinstance(labels, list | tuple | np.ndarray) or not all(isinstance(label, str) for label in labels):
        raise VisgeoError(f'labels must be a list of the labels asked for, such as ["window"], not {brief(labels)}.')


def _with_the_only_label(points: Points | None, asked: Sequence[str] | None) -> Points | None:
    """Where just one label is asked for, gives it to each point that has none.

    Molmo's tags hold a description instead of a label, such as "windows", so it is enough that they mention it.
    """
    if points is None or asked is None or len(set(map(label_key, asked))) != 1:
        return points
    only, first_in_tags = asked[0], len(points.labels) - points.in_tags
    descriptions = set(filter(None, points.labels[first_in_tags:]))
    mentions = set()
    for spelling in spellings(only):
        mentions |= {words for words in descriptions if spelling in label_key(words)}
    labels = []
    for index, label in enumerate(points.labels):
        is_meant = not label or not label.strip() or (index >= first_in_tags and label in mentions)
        labels.append(only if is_meant else label)
    return points._replace(labels=labels)


def points_in(reply: Reply, options: Mapping[str, Any]) -> Points | None:
    """Returns the points that `score` reads in `reply` under these score `options`, or None if it holds no answer."""
    points = read_points(reply, options["box_format"], options.get("image_size"), options["starts_in_think"])
    return _with_the_only_label(points, options.get("labels"))


def score(
    reply: Reply,
    truth: Any,
    *,
    box_format: str = "xyxy_1000",
    image_size: Sequence[float] | None = None,
    labels: Sequence[str] | None = None,
    starts_in_think: bool = False,
) -> dict[str, float]:
    """Scores a reply that should put one point in each true box.

    Args:
        reply: The model's text, its message, or a list of messages.
        truth: The true boxes, as for the question `boxes`.
        box_format: The frame of the model's points, and the order of their axes. Molmo's tags have their own.
        image_size: The width and height of the image as sent. Only "xyxy_pixels" needs it.
        labels: The labels that were asked for. If that is just one, a point needs no label.
        starts_in_think: Whether the chat template opened the reasoning, so that the reply must close it.

    Returns:
        `reward` and `point_reward`, which are twice the hits over the number of points and boxes, and
        `format_reward`, which is 1 if the answer was read whole and 0.5 if some of it was broken.
    """
    check_options(box_format, image_size, IOU_WEIGHT, LABEL_WEIGHT, starts_in_think)
    _check_labels(labels)
    true = read_truth(truth)
    points = _with_the_only_label(read_points(reply, box_format, image_size, starts_in_think), labels)
    if points is None:
        return {"reward": 0.0, PASS_METRIC: 0.0, "format_reward": 0.0}
    reward = match(points.places, points.labels, true).f1()
    return {"reward": reward, PASS_METRIC: reward, "format_reward": 1.0 if points.complete else 0.5}


def weights(options: Mapping[str, Any]) -> dict[str, float]:
    """The weight of each metric of `score` in its reward."""
    return {PASS_METRIC: 1.0, "format_reward": 0.0}


def parse(reply: str, options: Mapping[str, Any]) -> str | None:
    """The points of `reply` as JSON, in the frame of `box_format`, or None if it holds no answer."""
    options = {"image_size": (LARGEST_SIDE, LARGEST_SIDE), **options}  # a parser is not told the image
    points = points_in(reply, options)
    if points is None:
        return None
    places = points_from_grid(points.places, options["box_format"], options["image_size"]).round(9).tolist()
    return json.dumps([{"point_2d": at, "label": label} for at, label in zip(places, points.labels, strict=True)])
