"""What a card shows of a rollout that had tools: its turns, and its calls drawn on the question's picture."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

from PIL import Image

from visgeo import images
from visgeo.answers import content_text, split_off_reasoning
from visgeo.answers.reasoning import spans_outside_reasoning
from visgeo.episodes.calls import Call, native_calls, tagged_spans
from visgeo.errors import VisgeoError
from visgeo.rollouts import Rollout, Turn
from visgeo.view import Drawing, Mark, thumbnail

_MOST_CALLS = 24  # that a card shows; `max_tool_calls` has no upper limit
_OVERVIEW_SIDE, _RESULT_SIDE = 560, 448
_TAG_RADIUS = 1 / 36  # of the picture's longer side
_TAG_COLOUR = "#ffe566"


@dataclass(frozen=True)
class ShownCall:
    """A call with its number in the episode, from 1, and the picture that it returned."""

    number: int
    call: Call
    result: Drawing | None


@dataclass(frozen=True)
class ShownTurn:
    """One message of the model, taken apart."""

    number: int
    reasoning: str
    text: str  # less its reasoning and the calls that were carried out
    calls: list[ShownCall]
    not_run: int  # calls past the limit
    cut_off: bool


@dataclass(frozen=True)
class ShownEpisode:
    """The turns of a rollout, and the question's picture with all their calls."""

    overview: Drawing | None
    turns: list[ShownTurn]
    left_out: int  # calls for which the card has no room


def _opened(read: Callable[[], bytes | None]) -> Image.Image | None:
    """A picture of the run, or None if it is gone or damaged."""
    try:
        encoded = read()
        return None if encoded is None else images.as_seen(encoded)
    except VisgeoError:
        return None


def _marks_of(call: Call, number: int, size: images.Size) -> list[Mark]:
    """A frame around the part that a good call got, or a dot on each of its points, tagged with its `number`."""
    (width, height), radius = size, _TAG_RADIUS * max(size)
    marks, corners = [], []
    for x, y in call.points:
        marks.append(Mark("dot", (x * width, y * height, radius / 3.5), "call"))
        corners.append((x * width + radius, y * height - radius))
    if call.is_good and not call.points:
        left, top, right, bottom = call.box or (0, 0, 1, 1)
        box = left * width, top * height, right * width, bottom * height
        marks.append(Mark("box", box, "call", str(number)))
        corners.append(box[:2])
    for x, y in corners:
        inside = max(radius, min(x, width - radius)), max(radius, min(y, height - radius))
        marks.append(Mark("tag", (*inside, radius), text=str(number), colour=_TAG_COLOUR))
    return marks


def _hides(tag: Mark, other: Mark) -> bool:
    """Whether `tag` covers much of `other`, which is a tag or a dot."""
    return math.dist(tag.at[:2], other.at[:2]) < tag.at[2] + other.at[2] / 2


def _side_by_side(marks: list[Mark], width: int) -> list[Mark]:
    """`marks` with the tags on top, each moved along until it hides no dot and no other tag."""
    frames = [mark for mark in marks if mark.shape == "box"]
    placed = [mark for mark in marks if mark.shape == "dot"]
    for tag in marks:
        if tag.shape == "tag":
            x, y, radius = tag.at
            step = radius if x < width / 2 else -radius
            while any(_hides(tag, other) for other in placed) and 0 < x + step < width:
                x += step
                tag = replace(tag, at=(x, y, radius))
            placed.append(tag)
    return frames + placed


def _overview(rollout: Rollout) -> Drawing | None:
    image = _opened(rollout.image_bytes)
    if image is None:
        return None
    marks = []
    for number, call in enumerate(rollout.calls[:_MOST_CALLS], 1):
        marks += _marks_of(call, number, image.size)
    if not marks:
        return None
    encoded = thumbnail(image, _OVERVIEW_SIDE)
    return Drawing("Picture 0, with each call by its number", image.size, encoded, _side_by_side(marks, image.width))


def _result(call: Call) -> Drawing | None:
    image = _opened(call.image_bytes)
    if image is None:
        return None
    dots = [mark for mark in _marks_of(call, 0, image.size) if mark.shape == "dot"]
    return Drawing(f"Picture {call.picture_number}", image.size, thumbnail(image, _RESULT_SIDE), dots)


def _without(text: str, spans: list[tuple[int, int]]) -> str:
    pieces, position = [], 0
    for start, end in spans:
        pieces.append(text[position:start])
        position = end
    return "".join([*pieces, text[position:]]).strip()


def _turn(number: int, turn: Turn, calls: list[ShownCall], rollout: Rollout) -> ShownTurn:
    text, split_off = content_text(turn.message.get("content")), split_off_reasoning(turn.message)
    starts_in_think = bool(rollout.score_options.get("starts_in_think")) and not split_off
    outside = spans_outside_reasoning(text, starts_in_think)
    reasoning = "\n".join(filter(None, [split_off, _without(text, outside)]))
    said = "".join(text[start:end] for start, end in outside)
    asked = len(native_calls(turn.message))
    if not asked and rollout.provenance.arguments.get("tool_style") == "text":
        in_text = list(tagged_spans(said, False))
        asked, said = len(in_text), _without(said, in_text[: len(turn.calls)])
    return ShownTurn(number, reasoning, said.strip(), calls, max(0, asked - len(turn.calls)), turn.cut_off)


def episode_of(rollout: Rollout) -> ShownEpisode:
    """The turns of `rollout`. Of a very long episode, it gives the first calls and the last message."""
    turns, before = [], 0
    for number, turn in enumerate(rollout.turns, 1):
        calls = []
        for call in turn.calls[: _MOST_CALLS - before]:
            before += 1
            calls.append(ShownCall(before, call, _result(call)))
        if calls or not turn.calls:
            turns.append(_turn(number, turn, calls, rollout))
    return ShownEpisode(_overview(rollout), turns, len(rollout.calls) - before)
