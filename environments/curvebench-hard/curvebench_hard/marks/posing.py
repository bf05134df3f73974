"""Turns a scene into a question with marks. Nothing is drawn until the picture or its marks are asked for."""

import random
import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from PIL import Image

from curvebench_hard.generator.proof import Proved
from curvebench_hard.marks.painting import Marking
from curvebench_hard.marks.room import NoRoom, Room, room_in
from curvebench_hard.regions import Regions, find_regions
from visgeo import images
from visgeo.errors import VisgeoError
from visgeo.examples import Example, Question
from visgeo.sampling import seeded
from visgeo.trees import same_rooted, tree_from_truth


@lru_cache(maxsize=1)  # an export asks for a picture with its marks, and at once without
def _drawn(draw: Callable[[], Proved | Image.Image | bytes]) -> tuple[Image.Image, Regions | None]:
    """The pixels that `draw` gives, and their regions if it has found them already. Neither may be changed."""
    drawn = draw()
    if isinstance(drawn, Proved):
        return drawn.image, drawn.regions
    return (images.as_seen(drawn) if isinstance(drawn, bytes) else drawn), None


def _picture_and_regions(scene: Example) -> tuple[Image.Image, Regions | None]:
    question = scene.question
    return _drawn(question.scene or question.picture)  # a generated `scene` draws the picture with its proof


@dataclass(frozen=True)
class Marker:
    """Puts one question's marks on scenes, which it gets as examples of the question `tree`.

    Attributes:
        question_name: Seeds the marks, together with the scene's id.
        place: Chooses the marks of a scene, from the room that its picture has.
        needs_a_curve: Whether the question makes no sense on a blank page.
    """

    question_name: str
    place: Callable[[Example, Room, random.Random], Marking]
    needs_a_curve: bool = False

    def question(self, scene: Example, text: str, truth: Any, **fields: Any) -> Question:
        """Asks `text` of the marked picture of `scene`. `fields` are what a user's own prompt can say."""
        marked = _MarkedScene(scene, self)
        return Question(
            text,
            truth,
            scene.question.facts,
            picture=lambda: marked.marking_and_picture()[1],
            fields=lambda: fields,
            marks=lambda: [list(point) for point in marked.marking_and_picture()[0].points],
            unmarked=lambda: _picture_and_regions(scene)[0].copy(),
            paint_marks=lambda image: marked.marking_and_picture()[0].painted_on(image),
        )

    def why_not(self, scene: Example) -> str | None:
        """Says why `scene` can't take the marks, or gives None."""
        if self.needs_a_curve and not scene.truth:
            return "it has no curve"
        try:
            self.marking_of(scene, *_picture_and_regions(scene))
        except NoRoom as reason:
            return str(reason)
        return None

    def marking_of(self, scene: Example, picture: Image.Image, regions: Regions | None) -> Marking:
        """Places the marks on the `picture` of `scene`, whose `regions` may be known. Raises `NoRoom` if it can't."""
        if regions is None:
            regions = find_regions(picture)
        if not same_rooted(regions.tree, tree_from_truth(scene.truth)):
            raise NoRoom("its pixels don't give its labelled tree")
        marking = self.place(scene, room_in(regions), seeded("marks", self.question_name, scene.id))
        if not marking.stands_out_on(picture):
            raise NoRoom("its paper has nearly the colour of a mark")
        return marking


class _MarkedScene:
    """Marks a scene once, however many rollouts ask at a time."""

    def __init__(self, scene: Example, marker: Marker) -> None:
        self._scene = scene
        self._marker = marker
        self._drawing = threading.Lock()
        self._drawn: tuple[Marking, bytes] | None = None

    def marking_and_picture(self) -> tuple[Marking, bytes]:
        with self._drawing:
            if self._drawn is None:
                picture, regions = _picture_and_regions(self._scene)
                try:
                    marking = self._marker.marking_of(self._scene, picture, regions)
                except NoRoom as reason:
                    raise VisgeoError(f"It can't be marked, since {reason}. Raise max_size.") from None
                self._drawn = marking, images.encode(marking.painted_on(picture))
            return self._drawn
