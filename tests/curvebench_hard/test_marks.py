"""Marks are checked against the unmarked picture, by a labelling that shares no code with the one that placed them."""

import numpy as np
import pytest
from scipy import ndimage

from curvebench_hard import examples, generator
from curvebench_hard.marks import posing
from curvebench_hard.marks.painting import BLUE, RED
from curvebench_hard.marks.reading import take_apart
from curvebench_hard.regions import find_regions
from tests.curvebench_hard.test_questions import MARKED, baseline_reward

QUICK = [{"difficulty": 1, "max_size": 256, "size": 8}, {"difficulty": 3, "max_size": 576, "size": 4}]


class Page:
    """The white patches of an unmarked picture, and the patch around each."""

    def __init__(self, image):
        self.ink = np.asarray(image.convert("L")) < 170
        self.patches = ndimage.label(~self.ink)[0]
        self._strokes = ndimage.label(self.ink, np.ones((3, 3)))[0]

    def at(self, point):
        return self.patches[point[1], point[0]]

    def around(self, patch):
        width = self.ink.shape[1]
        stroke = self._strokes.flat[np.argmax(self.patches == patch) - width]
        return self.patches.flat[np.argmax(self._strokes == stroke) - width]

    def depth(self, patch):
        return 0 if patch == 1 else 1 + self.depth(self.around(patch))


def pairs_of(question, arguments):
    common = {"source": "builtin", "look": ["original", "freehand"], **arguments}
    for marked, scene in zip(examples(**common, question=question), examples(**common), strict=True):
        yield marked, scene, Page(scene.image)


def has_colour(image, colour):
    return np.all(np.asarray(image) == colour, axis=2)


def assert_marks_touch_no_stroke(marked, scene, page):
    changed = np.any(np.asarray(marked.image) != np.asarray(scene.image), axis=2)
    solid = has_colour(marked.image, RED.solid) | has_colour(marked.image, BLUE.solid)
    assert changed.any() and not (changed & (np.asarray(scene.image.convert("L")) < 128)).any()
    assert not (solid & page.ink).any()


@pytest.mark.parametrize("arguments", QUICK)
def test_the_dot_is_red_and_at_its_depth(arguments):
    for marked, scene, page in pairs_of("depth", arguments):
        [dot] = marked.info["marks"]
        assert marked.image.getpixel(tuple(dot)) == RED.solid and page.depth(page.at(dot)) == marked.truth
        assert_marks_touch_no_stroke(marked, scene, page)


@pytest.mark.parametrize("arguments", QUICK)
def test_two_dots_share_a_region_or_at_least_the_parity_of_their_depths(arguments):
    for marked, scene, page in pairs_of("same_region", arguments):
        red, blue = marked.info["marks"]
        assert (marked.image.getpixel(tuple(red)), marked.image.getpixel(tuple(blue))) == (RED.solid, BLUE.solid)
        assert (page.at(red) == page.at(blue)) == marked.truth
        assert (page.depth(page.at(red)) + page.depth(page.at(blue))) % 2 == 0
        assert_marks_touch_no_stroke(marked, scene, page)


@pytest.mark.parametrize("arguments", QUICK)
def test_each_number_marks_the_region_that_the_truth_means(arguments):
    for marked, scene, page in pairs_of("parents", arguments):
        patch_of = [1, *map(page.at, marked.info["marks"])]
        assert len(set(patch_of)) == len(scene.truth) + 1
        assert all(page.around(patch_of[child]) == patch_of[parent] for parent, child in marked.truth)
        assert_marks_touch_no_stroke(marked, scene, page)


def test_thin_regions_get_leaders_and_no_two_marks_overlap():
    arguments = {"source": "builtin", "split": "maze", "look": "freehand", "max_size": 768, "question": "parents"}
    example = examples(**arguments)[0]
    solid = has_colour(example.image, RED.solid) | has_colour(example.image, BLUE.solid)
    discs = ndimage.find_objects(ndimage.label(ndimage.binary_fill_holes(solid))[0])
    with_leaders = sum(example.image.getpixel(tuple(point)) == RED.solid for point in example.info["marks"])
    assert with_leaders > 2 and len(discs) == len(example.truth) + with_leaders
    assert has_colour(example.image, RED.leader).any() and baseline_reward(example) == 1


def test_a_small_region_that_lies_under_the_first_leaders_still_gets_a_plain_number():
    arguments = {"source": "builtin", "split": "maze", "look": ["freehand", "scanned"], "max_size": 576}
    example = examples(**arguments, question="parents")[5]
    assert example.id == "eval-scanned-maze-d3-s0-5" and baseline_reward(example) == 1
    assert max(disc.radius for disc in take_apart(example.image).discs) == 8


@pytest.mark.parametrize("look", generator.LOOKS)
def test_a_generated_picture_gets_the_marks_of_its_pixels_with_no_second_analysis(look, monkeypatch):
    scene = examples(source="builtin", difficulty=1, max_size=256, look=look)[0]
    proved = scene.question.scene()
    assert np.array_equal(proved.regions.labels, find_regions(scene.image_bytes).labels)
    monkeypatch.setattr(posing, "find_regions", lambda picture: pytest.fail("The picture was analysed again."))
    assert baseline_reward(examples(source="builtin", difficulty=1, max_size=256, look=look, question="depth")[0]) == 1


def test_marks_can_be_painted_on_the_scene_at_another_size():
    example = examples(source="builtin", difficulty=1, max_size=256, question="same_region")[0]
    unmarked = example.question.unmarked()
    assert example.question.paint_marks(unmarked).tobytes() == example.image.tobytes()
    large = example.question.paint_marks(unmarked.resize((3 * unmarked.width, 3 * unmarked.height)))
    colours = [large.getpixel((3 * x + 1, 3 * y + 1)) for x, y in example.info["marks"]]
    assert colours == [RED.solid, BLUE.solid]


@pytest.mark.slow
@pytest.mark.parametrize("level", range(1, 6))
def test_every_generated_picture_takes_marks_even_at_the_smallest_size(level):
    arguments = {"difficulty": level, "max_size": generator.SMALLEST_SIDES[level - 1], "look": "mixed", "size": 12}
    for question in MARKED:
        assert set(map(baseline_reward, examples(source="builtin", question=question, **arguments))) == {1}


@pytest.mark.slow
def test_no_classifier_tells_one_region_from_two_without_the_strokes():
    from tests.support.mark_cheats import earnings

    earned = earnings(240, difficulty=2, max_size=384)
    assert earned["same_region"] <= 0.55 and earned["depth"] < 0.55
