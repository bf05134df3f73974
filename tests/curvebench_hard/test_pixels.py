import json
import re

import pytest
from PIL import Image, ImageDraw

from curvebench_hard import examples, generator, tree_from_image
from tests.support.data import NESTED, NESTED_TREE, circles
from visgeo.images import save_bytes
from visgeo.trees import same_rooted, tree_from_truth


def shows(image, truth):
    return same_rooted(tree_from_truth(tree_from_image(image)), tree_from_truth(truth))


def test_the_real_picture(corpus):
    truth = json.loads((corpus / "curve_counting.json").read_text())["tree"]
    image = Image.open(corpus / "curve_counting.png").convert("RGB")
    for variant in (
        corpus / "curve_counting.png",
        save_bytes(image, "JPEG", quality=30),
        image.resize((470, 480), Image.LANCZOS),
    ):
        assert shows(variant, truth)


@pytest.mark.parametrize(
    "image",
    [
        circles(width=1),
        circles(width=15),
        circles(width=4, scale=4).reduce(4),
        circles(ink=["black", "yellow", "#cccccc"]),
        circles(ink="white", paper="navy"),
        circles(mode="RGBA", paper=(0, 0, 0, 0)),
        circles(mode="1"),
        save_bytes(circles(), "JPEG", quality=20),
        save_bytes(circles(width=2, ink=["red", "blue", "green"], paper="ivory"), "JPEG", quality=50),
    ],
    ids=["thin", "thick", "anti-aliased", "colours", "dark paper", "transparent", "1-bit", "jpeg", "colour jpeg"],
)
def test_styles_of_drawing(image):
    assert shows(image, NESTED_TREE)


def test_a_blank_page_is_the_empty_tree():
    assert tree_from_image(circles([])) == []


def with_a_line(*ends):
    image = circles()
    ImageDraw.Draw(image).line(ends, "black", 3)
    return image


def with_a_gap():
    image = circles()
    ImageDraw.Draw(image).rectangle((255, 50, 265, 70), "white")
    return image


@pytest.mark.parametrize(
    ("image", "fault", "places"),
    [
        (circles([(100, 100, 50), (199, 100, 50)]), "touch or cross", [(150, 100)]),
        (circles([(100, 100, 80), (140, 100, 40)]), "touch or cross", [(178, 88), (178, 112)]),
        (circles([(100, 100, 50), (160, 100, 50)]), "touch or cross", [(130, 60), (130, 140)]),
        (with_a_gap(), "stays open", [(260, 60)]),
        (with_a_line(260, 140, 260, 195), "open curve touches", [(260, 168)]),
        (with_a_line(78, 80, 132, 128), "open curve touches", [(103, 102)]),
        (circles([*NESTED[:2], (300, 100, 40)]), "runs off the edge", [(319, 65)]),
    ],
    ids=["touch", "touch inside", "cross", "open", "tail", "line across", "edge"],
)
def test_faults_are_refused_with_where(image, fault, places):
    with pytest.raises(ValueError, match=fault) as refusal:
        tree_from_image(image)
    x, y = map(int, re.search(r"x=(\d+), y=(\d+)", str(refusal.value)).groups())
    assert min(abs(x - px) + abs(y - py) for px, py in places) < 25


@pytest.mark.parametrize("difficulty", range(1, 6))
@pytest.mark.parametrize("category", generator.PUBLISHED_SIZES)
def test_generated_pictures_show_their_truth(category, difficulty):
    example = examples(source="builtin", split=category, difficulty=difficulty)[0]
    assert shows(example.image, example.truth) and shows(example.image.resize((768, 768), Image.LANCZOS), example.truth)
    level = generator.LEVELS[category][difficulty - 1]
    assert level.fewest <= example.info["curve_count"] <= level.most and example.info["depth"] <= level.max_depth


def test_a_picture_that_fails_its_proof_is_redrawn_the_same_way(monkeypatch):
    key = (0, "eval", "polygon", 1, 0)
    first = generator.draw(key)
    proof = generator.prove
    monkeypatch.setattr(generator, "prove", lambda image, tree: None if image == first else proof(image, tree))
    assert first != generator.draw(key) == generator.draw(key)
    assert not proof(first, [*generator.choose_tree(key), 0])


def test_seeds_and_subsets_share_no_picture():
    sets = [
        examples(subset, source="builtin", split="maze", difficulty=1, seed=seed)
        for subset, seed in (("eval", 0), ("eval", 1), ("train", 0))
    ]
    assert len({example.image_bytes for some in sets for example in some[:2]}) == 6
