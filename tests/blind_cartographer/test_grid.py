import csv

import numpy as np
import pytest

from blind_cartographer import baseline, examples, is_land
from blind_cartographer.grid import cell_centres
from blind_cartographer.mask import MASK_PATH
from tests.support.commands import figures, visgeo
from tests.support.saved_runs import save_run


def cells(subset="eval", **arguments):
    return [(one.info["lat"], one.info["lon"], one.truth) for one in examples(subset, source="builtin", **arguments)]


def test_landmarks(corpus):
    with (corpus / "landmarks.csv").open(encoding="utf-8") as file:
        lats, lons, labels = np.array([(row["lat"], row["lon"], row["label"]) for row in csv.DictReader(file)], float).T
    assert is_land(lats, lons).tolist() == labels.tolist()


def test_the_mask():
    assert MASK_PATH.stat().st_size < 1_000_000
    assert [is_land(*cell_centres(resolution, None)).sum() for resolution in (4, 2, 1)] == [1364, 5499, 21877]
    poles_and_seam = {(-90, 0): True, (90, 0): False, (67, 180): True, (67, -180): True, (0, 180): False}
    lakes_and_ice = {(42, 50.5): False, (47.7, -87.5): False, (-81, -175): True, (40, 260): True}
    assert all(is_land(*place) is land for place, land in (poles_and_seam | lakes_and_ice).items())
    assert is_land([[0], [20]], [-30, 20]).tolist() == [[False, True], [False, True]] and is_land([], []).size == 0
    for place in ((91, 0), (np.nan, 0), (0, np.inf)):
        with pytest.raises(ValueError, match="Latitudes"):
            is_land(*place)


def test_the_baselines_map_is_the_masks_majority():
    majority = is_land(*cell_centres(1, None)).reshape(18, 10, 36, 10).mean(axis=(1, 3)) > 0.5
    assert [[mark == "#" for mark in row] for row in baseline.COARSE_MAP] == majority.tolist()


def test_the_split_is_stratified_in_every_prefix():
    evaluation, train = cells(), cells("train")
    assert (len(evaluation), len(train), len(set(evaluation + train))) == (405, 3645, 4050)
    land = np.cumsum([truth for *_, truth in evaluation])
    assert np.abs(land - np.arange(1, 406) * 1364 / 4050).max() <= 1
    assert set(cells(seed=3302)) != set(evaluation)
    assert set(cells(evaluate_on="all")) == set(evaluation + train) and not cells("train", evaluate_on="all")


@pytest.mark.parametrize(
    ("resolution", "count", "last"),
    [(7.0, 26 * 52, (-87.5, 178.5)), (180, 2, (0, 90)), (100, 8, (-50, 150)), (3.6, 5000, (-88.2, 178.2))],
)
def test_any_resolution(resolution, count, last):
    lats, lons = cell_centres(resolution, None)
    assert (len(lats), (lats[0], lons[0]), (lats[-1], lons[-1])) == (
        count,
        (90 - resolution / 2, resolution / 2 - 180),
        last,
    )
    assert len(examples(source="builtin", resolution=resolution, eval_set_size=1e-6)) == 1
    assert len(examples("train", source="builtin", resolution=resolution, eval_set_size=0.999999)) == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        *(({"resolution": value}, "resolution") for value in (0, -1, 181, float("nan"))),
        *(({"resolution": value}, "10 million") for value in (0.08, 1e-300)),
        *(({"eval_set_size": value}, "eval_set_size") for value in (0, 1)),
        ({"bbox": [0, 10, 5, 0]}, "south below north"),
        ({"bbox": [0.1, 0.1, 0.2, 0.2]}, "No cell centre"),
        ({"bbox": [-150, -10, -140, 10], "balance": True}, "both land and water"),
    ],
)
def test_refusals(arguments, message):
    with pytest.raises(ValueError, match=message):
        cells(**arguments)


def test_a_fine_grid_is_allowed_in_a_small_region_with_a_warning(caplog):
    assert len(cells(resolution=0.01, bbox=[10, 50, 10.1, 50.1], evaluate_on="all")) == 100
    assert "below 0.5" in caplog.text


def test_a_region_across_the_antimeridian():
    for bbox in ([170, 60, -170, 70], [170, 60, 190, 70]):
        found = cells(resolution=5, bbox=bbox, evaluate_on="all")
        assert {lon for _, lon, _ in found} == {172.5, 177.5, -177.5, -172.5} and len(found) == 8


def test_blocks_are_held_out_whole():
    evaluation, train = (cells(subset, holdout="blocks") for subset in ("eval", "train"))
    blocks = [{((90 - lat) // 20, (lon + 180) // 20) for lat, lon, _ in part} for part in (evaluation, train)]
    assert not blocks[0] & blocks[1] and len(evaluation) == 400 and len(train) == 3650
    assert np.mean([truth for *_, truth in evaluation]) == pytest.approx(0.337, abs=0.07)


def test_balance_evens_train_only():
    assert [truth for *_, truth in cells("train", balance=True)] == [1, 0] * 1228
    assert cells(balance=True) == cells()


def test_the_reports_figures_for_always_water(tmp_path):
    def answer(example, *_):
        return {"reply": r"\boxed{0}", "info": {"p_land": 0.45 if example.truth else 0.05}}

    (report,) = figures(save_run(tmp_path, "blind-cartographer", {"evaluate_on": "all"}, answer))
    means = {name: figure["mean"] for name, figure in report["map_accuracy"].items()}
    expected = {"accuracy": 0.663, "accuracy_by_area": 0.71, "balanced_accuracy": 0.5, "land_iou": 0}
    assert means == pytest.approx(expected, abs=0.005) and report["blind_floor"]["mean"] == means["accuracy"]
    assert [report["by_coast"][kind]["accuracy"]["mean"] for kind in ("inland", "open water")] == [0, 1]
    assert sum(band["examples"] for band in report["by_latitude"].values()) == 4050
    assert report["probabilities"]["auc"]["mean"] == 1
    assert report["probabilities"]["calibration_error"] == pytest.approx((1364 * 0.55 + 2686 * 0.05) / 4050)
    visgeo("report", tmp_path, "-o", tmp_path / "page.html")
    assert "<figcaption>P(land)" in (tmp_path / "page.html").read_text()


def test_a_map_follows_its_region_and_leaves_unasked_cells_grey():
    from blind_cartographer.maps import LAND, UNASKED, Map, rgb, shades

    canvas = Map(np.array([-55.0]), np.array([-175.0]), 10, (170, -60, -170, -50))
    pixels = np.asarray(canvas.paint(shades(np.ones(1))))
    assert pixels.shape == (540, 1080, 3) and (pixels[:, 540:] == rgb(LAND)).all()
    assert (np.median(pixels[:, :540], axis=(0, 1)) == rgb(UNASKED)).all()


def test_the_first_train_cells_of_blocks_are_not_the_default_eval_set():
    few, default = cells("train", holdout="blocks", train_size=300), cells("eval")
    assert 15 < len(set(few) & set(default)) < 45  # a tenth, as by chance
    assert few == cells("train", holdout="blocks")[:300] and 95 < sum(land for *_, land in few) < 110
