"""CVAT for video: a track for each object, with its shape on every frame that shows it."""

import bisect
import re
from collections import defaultdict
from itertools import pairwise
from pathlib import Path
from typing import Any

from object_detection_vl.formats.annotations import Annotated, ImagesByStem, number, of_file, stated_size
from object_detection_vl.formats.cvat.shapes import is_visible, read_boxes
from object_detection_vl.formats.xml_files import children, tag_of, text_of
from visgeo.errors import MissingFile, Problems, VisgeoError
from visgeo.files import split_named
from visgeo.inputs.folders import Folder

EXPORT_AS_IMAGES = 'Export it as "CVAT for images", with its images.'

_FRAME_NAME = re.compile(r"frame_(\d{6,})", re.I)
_STEP = re.compile(r"step\s*=\s*([1-9]\d{0,8})")


def _stated(root: Any, name: str) -> str | None:
    """Returns what the head of the file says under `name`, whose place differs between job, task and project."""
    for meta in children(root, "meta"):
        for element in meta.iter(name):
            return text_of(element)
    return None


def _frames_on_disk(path: Path, stems: ImagesByStem) -> dict[int, list[Path]]:
    """The pictures of the video by their frame. Other videos' frames have the same names, so the nearest count."""
    named = [picture for picture in stems.all if _FRAME_NAME.fullmatch(picture.stem)]
    beside = [picture for picture in named if picture.is_relative_to(path.parent)]
    frames = defaultdict(list)
    for picture in beside or named:
        frames[int(picture.stem.partition("_")[2])].append(picture)
    return frames


def _within_task(root: Any, frames: list[int]) -> list[int]:
    """A task or a job may cover only a part of the video, or every nth frame, and says nothing about the rest."""
    first, last = _stated(root, "start_frame"), _stated(root, "stop_frame")
    if not first or not last:
        return frames
    step = _STEP.search(_stated(root, "frame_filter") or "")
    covered = range(round(number(first)), round(number(last)) + 1, int(step[1]) if step else 1)
    return [frame for frame in frames if frame in covered]


def _shapes_by_frame(root: Any, path: Path, on_disk: list[int], problems: Problems) -> dict[int, list[Any]]:
    shapes = defaultdict(list)
    for track in children(root, "track"):
        with problems.at(f"{path}:{track.sourceline}"):
            by_frame = {}
            for element in track:
                # A track inside a track is one point of a skeleton.
                if tag_of(element) not in ("", "attribute", "track"):
                    by_frame[round(number(element.get("frame")))] = element
            for frame, following in pairwise(sorted(by_frame)):
                passed_over = bisect.bisect_left(on_disk, following) - bisect.bisect_right(on_disk, frame)
                if passed_over and is_visible(by_frame[frame]):
                    raise VisgeoError(f"The track lacks the frames between {frame} and {following}. {EXPORT_AS_IMAGES}")
            for frame, element in by_frame.items():
                if is_visible(element):
                    shapes[frame].append(element)
    return shapes


def read_frames(root: Any, path: Path, folder: Folder, stems: ImagesByStem, problems: Problems) -> list[Annotated]:
    """Returns every frame of the video whose tracks `root` holds. One that no track crosses has no objects."""
    if len(list(root.iter("task"))) > 1:
        raise VisgeoError(
            f"{path}: the tracks are of several tasks, whose frames can't be told apart. {EXPORT_AS_IMAGES}"
        )
    with_pictures = _frames_on_disk(path, stems)
    if not with_pictures:
        raise VisgeoError(
            f"{path}: its tracks only number their frames, and no picture is named like frame_000000.png. "
            + EXPORT_AS_IMAGES
        )
    split = split_named(_stated(root, "subset") or "") or folder.split(path)
    size = stated_size(_stated(root, "width"), _stated(root, "height"))
    images = []
    with problems.within(split):
        in_task = _within_task(root, sorted(with_pictures))
        shapes = _shapes_by_frame(root, path, in_task, problems)
        for frame in sorted({*in_task, *shapes}):
            name = f"frame_{frame:06}"
            where = f"{path}: frame {frame}"
            with problems.at(where):
                if frame not in with_pictures:
                    raise MissingFile(f"The video has no picture {name}. Add it, or export the task with its images.")
                picture = folder.closest(with_pictures[frame], [name], path.parent, split)
                image = of_file(folder, picture, where, split)
                image.stated_size = size
                image.boxes = read_boxes(shapes[frame], path, problems)
                images.append(image)
    return images
