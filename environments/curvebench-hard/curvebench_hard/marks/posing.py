"""Turns a scene into a question with marks. Nothing is drawn until the picture or its marks are asked for."""

import random
import threading
from collections.abc import Callable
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

Placer = Callable[[Room, random.Random], Marking]


@lru_cache(maxsize=1)  # an export asks for a picture with its marks, and at once without
def _drawn(draw: Callable[[], Proved | Image.Image | bytes]) -> tuple[Image.Image, Regions | None]:
    """The pixels that `draw` gives, and their regions if it has found them already. Neither may be changed."""
    drawn = draw()
    if isinstance(drawn, Proved):
        return drawn.image, drawn.regions
    return (images.as_seen(drawn) if isinstance(drawn, bytes) else drawn), None


class MarkedScene:
    """A scene, and the marks that `place` puts on it.

    Args:
        scene: The scene, as an example of the question `tree`.
        question_name: Seeds the marks, together with the scene's id.
        place: Chooses the marks, from the room that the scene's picture has.
    """

    def __init__(self, scene: Example, question_name: str, place: Placer) -> None:
        self._scene = scene
        self._question_name = question_name
        self._place = place
        self._drawing = threading.Lock()
        self._drawn: tuple[Marking, bytes] | None = None

    def question(self, text: str, truth: Any, **fields: Any) -> Question:
        """Asks `text` of the marked picture. `fields` are what a user's own prompt can say."""
        return Question(
            text,
            truth,
            self._scene.question.facts,
            picture=lambda: self._marking_and_picture()[1],
            fields=lambda: fields,
            marks=lambda: [list(point) for point in self._marking_and_picture()[0].points],
            unmarked=self._unmarked,
            paint_marks=lambda image: self._marking_and_picture()[0].painted_on(image),
        )

    def why_not(self) -> str | None:
        """Says why the marks can't be placed, or gives None."""
        try:
            self._marking_of(*self._picture_and_regions())
        except NoRoom as reason:
            return str(reason)
        return None

    def _picture_and_regions(self) -> tuple[Image.Image, Regions | None]:
        question = self._scene.question
        return _drawn(question.scene or question.picture)  # a generated `scene` draws the picture with its proof

    def _unmarked(self) -> Image.Image:
        return self._picture_and_regions()[0].copy()

    def _marking_of(self, picture: Image.Image, regions: Regions | None) -> Marking:
        if regions is None:
            regions = find_regions(picture)
        if not same_rooted(regions.tree, tree_from_truth(self._scene.truth)):
            raise NoRoom("its pixels don't give its labelled tree")
        marking = self._place(room_in(regions), seeded("marks", self._question_name, self._scene.id))
        if not marking.stands_out_on(picture):
            raise NoRoom("its paper has nearly the colour of a mark")
        return marking

    def _marking_and_picture(self) -> tuple[Marking, bytes]:
        with self._drawing:
            if self._drawn is None:
                picture, regions = self._picture_and_regions()
                try:
                    marking = self._marking_of(picture, regions)
                except NoRoom as reason:
                    raise VisgeoError(f"It can't be marked, since {reason}. Raise max_size.") from None
                self._drawn = marking, images.encode(marking.painted_on(picture))
            return self._drawn
