"""What the fill tool paints, and what it says."""

from dataclasses import replace

import numpy as np
import pytest
from PIL import ImageDraw

from curvebench_hard.benchmark import BENCHMARK
from curvebench_hard.tools.colours import PALETTE
from tests.support import data
from tests.support.tool_models import fill, pixels, zoom
from visgeo.episodes import Episode
from visgeo.images import as_seen

# Points of `data.circles()`, on the grid.
RING, CORE, APART, OUTSIDE, STROKE = (312, 800), (312, 620), (812, 620), (950, 950), (312, 105)
WHITE = (255, 255, 255)


def episode_on(folder, picture, benchmark=BENCHMARK, **arguments):
    data.write(folder / "a.png", picture)
    return Episode.of(benchmark.examples(source=folder, tools=["zoom", "fill"], **arguments)[0])


def colour_at(call, point):
    picture = as_seen(call.picture)
    return picture.getpixel((int(point[0] * picture.width / 1000), int(point[1] * picture.height / 1000)))


@pytest.mark.parametrize(("ink", "paper"), [("black", WHITE), ("white", (0, 0, 0))])
def test_each_point_gets_its_line_and_earlier_fills_stay(tmp_path, ink, paper):
    episode = episode_on(tmp_path, data.circles(ink=ink, paper=paper))
    first = episode.call(*fill(RING, STROKE, (312, 200), (1200, 5)))
    assert first.text.splitlines() == [
        "[312, 800] got number 1, in yellow.",
        "[312, 105] is on a stroke, so nothing was filled.",
        "[312, 200] lies in a region that was filled before, number 1.",
        "[1200, 5] lies outside the picture, so nothing was filled.",
        "Picture 1 shows all fills so far.",
    ]
    assert [colour_at(first, point) == paper for point in (RING, CORE, APART, OUTSIDE)] == [False, True, True, True]
    second = episode.call(*fill(CORE, (1000, 1000)))
    assert "[312, 620] got number 2" in second.text and "[1000, 1000] got number 3" in second.text
    assert colour_at(second, RING) == colour_at(first, RING) and colour_at(second, APART) == paper
    assert len({colour_at(second, point) for point in (RING, CORE, APART, OUTSIDE)}) == 4
    before, after = np.asarray(data.circles(ink=ink, paper=paper)), np.asarray(as_seen(second.picture))
    strokes = (before != paper).any(axis=2)
    assert (after[strokes] == before[strokes]).all() and second.points == [[0.312, 0.62], [1, 1]]


def test_a_filled_region_carries_its_number(tmp_path):
    picture = np.asarray(as_seen(episode_on(tmp_path, data.circles(scale=3)).call(*fill(APART)).picture))
    middle = picture[285:315, 765:795].reshape(-1, 3).tolist()
    assert [102, 80, 0] in middle and list(WHITE) in middle


@pytest.mark.parametrize("parent_first", [True, False])
def test_neighbours_never_share_a_colour(tmp_path, parent_first):
    centres = [(30 + 43 * (number % 7), 40 + 60 * (number // 7)) for number in range(2 * len(PALETTE) + 1)]
    episode = episode_on(tmp_path, data.circles([(x, y, 18) for x, y in centres]), max_tool_calls=30)
    children = [((x + 11) / 0.32, y / 0.2) for x, y in centres]
    for point in [(5, 5), *children] if parent_first else [*children, (5, 5)]:
        last = episode.call(*fill(point))
    assert "got number 22" in last.text
    gaps = np.abs(np.array([colour_at(last, point) for point in children]) - colour_at(last, (5, 5))).sum(axis=1)
    assert gaps.min() >= 40


def test_a_fill_goes_by_the_pixels_and_not_by_the_truth(tmp_path):
    picture = data.circles()
    ImageDraw.Draw(picture).rectangle((95, 15, 105, 30), "white")
    data.write_parquet(
        tmp_path / "test.parquet", [data.curve_rows({"maze": 1})[0] | {"image": data.image_cell(picture)}]
    )
    example = BENCHMARK.examples(source=tmp_path, tools=["fill"])[0]
    assert len(example.truth) == 3 and "filled before" in Episode.of(example).call(*fill(RING, OUTSIDE)).text


@pytest.mark.parametrize("max_size", [None, 320])
def test_a_zoom_shows_the_fills_so_far(tmp_path, max_size):
    episode = episode_on(tmp_path, data.circles(width=6, scale=2), max_size=max_size)
    before = episode.call(*zoom(290, 780, 330, 820))
    filled = episode.call(*fill(RING))
    after = episode.call(*zoom(290, 780, 330, 820))
    assert (colour_at(before, (500, 500)), colour_at(after, (500, 500))) == (WHITE, colour_at(filled, RING))
    assert pixels(as_seen(episode.call(*zoom(290, 780, 330, 820, img_idx=2)).picture)) == pixels(as_seen(after.picture))


def badge_across_the_ring(picture):
    scale = picture.width / 320
    ImageDraw.Draw(picture).rectangle([edge * scale for edge in (90, 145, 110, 175)], "white", "red", 2)
    return picture


def test_marks_neither_stop_a_fill_nor_vanish_under_it(tmp_path):
    def pose(scene):
        return replace(
            scene.question,
            picture=lambda: badge_across_the_ring(scene.image),
            marks=lambda: [[100, 160]],
            unmarked=lambda: scene.image,
            paint_marks=badge_across_the_ring,
        )

    benchmark = replace(BENCHMARK, other_questions=(replace(BENCHMARK.default_question, name="badge", pose=pose),))
    call = episode_on(tmp_path, data.circles(), benchmark, question="badge").call(*fill(RING, (284, 800), (312, 200)))
    assert call.text.count("filled before, number 1") == 2
    assert [colour_at(call, point) for point in (RING, (284, 800))] == [WHITE, (255, 0, 0)]
    assert colour_at(call, (312, 200)) != WHITE


@pytest.mark.parametrize(
    "arguments",
    [
        {},
        {"points": []},
        {"points": [RING] * 9},
        {"points": [RING, [1, "a"]]},
        {"points": [[-5, 2000]]},
        {"points": [RING], "img_idx": 1},
    ],
)
def test_a_bad_fill_paints_nothing(tmp_path, arguments):
    episode = episode_on(tmp_path, data.circles())
    bad = episode.call("fill_regions", arguments)
    assert not bad.is_good and bad.picture is None and bad.text.startswith("Error: ")
    assert episode.call(*fill(RING)).text.splitlines() == [
        *("[312, 800] got number 1, in yellow.", "Picture 1 shows all fills so far.")
    ]
