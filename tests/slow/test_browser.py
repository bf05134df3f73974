"""The pages in Chromium, on runs made through an endpoint."""

import numpy as np
import pytest
from PIL import Image

from tests.support.commands import visgeo
from tests.support.scripted import cells
from tests.support.server import completion, serve
from tests.support.showcase import HOSTILE, make_runs
from visgeo.images import from_data_url

pytestmark = pytest.mark.slow

MAP, CURVES, BOXES = "blind-cartographer", "curvebench-hard", "object-detection-vl"


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = make_runs(tmp_path_factory.mktemp("runs"))
    visgeo("compare", folder / "thinker", folder / "guesser", "-o", folder / "comparison.html")
    return folder


def opened(page, environment, model="thinker"):
    run = page.locator(".run", has=page.get_by_role("heading", name=f"{model} {environment}"))
    if run.get_attribute("open") is None:
        run.locator("summary").first.click()
    return run


def card(run, number):
    return run.locator(".card", has=run.page.locator(f"code:text-matches('-s0-{number}$')"))


@pytest.mark.parametrize(
    ("name", "scheme"), [("report.html", "light"), ("report.html", "dark"), ("comparison.html", "light")]
)
def test_axe_finds_nothing_serious(visit, name, scheme):
    from axe_playwright_python.sync_playwright import Axe

    page = visit(name, 390, color_scheme=scheme, bypass_csp=True)
    if name == "report.html":
        opened(page, CURVES)
        card(opened(page, BOXES), 8).get_by_text("Full reply").click()
        opened(page, MAP).get_by_label("Show").select_option("api_error")
    violations = Axe().run(page).response["violations"]
    assert not [(one["id"], one["nodes"][0]["html"]) for one in violations if one["impact"] in ("serious", "critical")]
    assert page.evaluate("document.documentElement.scrollWidth") <= 390


def test_the_leaderboard_comes_first_and_copies_row_by_row(visit):
    page = visit()
    table = page.locator("table").first
    assert table.bounding_box()["y"] < 200 and "which is real" in page.locator(".conclusions").inner_text()
    copied = table.evaluate("table => { getSelection().selectAllChildren(table); return getSelection().toString() }")
    assert [line.count("\t") for line in copied.strip().splitlines()] == [5] * 5 and "8% API errors" in copied


def test_print_keeps_bars_and_legends(visit):
    page = visit(color_scheme="dark")
    page.emulate_media(media="print")
    style = page.locator(".bar").first.evaluate(
        "cell => [getComputedStyle(cell).printColorAdjust, getComputedStyle(cell).color]"
    )
    assert style == ["exact", "rgb(27, 31, 36)"]
    assert opened(page, MAP).locator(".legend svg rect").first.get_attribute("fill").startswith("#")


@pytest.mark.parametrize(("media", "width"), [("print", 703), ("screen", 390)])
def test_a_long_figure_stays_on_one_line_of_its_tile(visit, media, width):
    page = visit(width=width)
    figure = opened(page, CURVES).locator(".tiles b").last
    page.emulate_media(media=media)
    one_line = figure.bounding_box()["height"]
    figure.evaluate("figure => { figure.textContent = '$0.000878' }")
    assert figure.bounding_box()["height"] == one_line
    assert figure.evaluate("figure => figure.scrollWidth <= figure.clientWidth")


def test_at_390_pixels_all_columns_can_be_reached_with_the_names_in_view(visit):
    page = visit(width=390)
    board = page.locator("#leaderboard")
    board.get_by_text("Scroll sideways").wait_for()
    board.locator(".scroll").evaluate("table => { table.scrollLeft = 9999 }")
    name, last = (board.locator("tr").nth(1).locator(cell).last.bounding_box() for cell in ("th", "td"))
    assert name["x"] >= 0 and name["x"] + name["width"] < 200 and last["x"] + last["width"] <= 390


def test_pointing_at_the_error_map(visit):
    page = visit()
    run = opened(page, MAP)
    figure = run.locator("figure", has_text="Errors")
    assert all(text in figure.text_content() for text in ("60° N", "120° W", "API error"))
    pixels = np.asarray(from_data_url(figure.locator("image").get_attribute("href")))
    assert (pixels == (0x3A, 0x3F, 0x46)).all(axis=2).sum() > 5000  # the coastlines
    y, x = np.argwhere((pixels == (0xB5, 0x17, 0x9E)).all(axis=2)).mean(axis=0)
    figure.scroll_into_view_if_needed()
    box = figure.locator("image").bounding_box()

    def point(x, y):
        page.mouse.move(box["x"] + box["width"] * x / 1080, box["y"] + box["height"] * y / 540)
        return page.locator("#pointed").inner_text().splitlines()

    assert point(x, y)[2] == "Answer: none, after an API error"
    place, truth, answer, reply = point(3 * (180 + 25), 3 * (90 - 25))
    assert (place, truth) == ("25° N, 25° E", "Truth: land")
    assert (answer, reply) in (("Answer: land", r"Reply: \boxed{1}"), ("Answer: water", r"Reply: \boxed{0}"))
    figure.locator("button").focus()
    page.keyboard.press("ArrowRight")
    assert page.locator("#pointed").inner_text().startswith("25° N, 35° E")


def test_links_and_back_give_the_same_view(visit):
    page = visit()
    run = opened(page, BOXES)
    run.get_by_label("Show").select_option("wrong")
    failing = run.locator(".card:visible").count()
    card(run, 6).locator("header a").click()
    linked = visit(page.url)
    assert (
        linked.locator(".chosen code").inner_text().endswith("-s0-6")
        and linked.locator(".card:visible").count() == failing
    )
    assert 0 <= linked.locator(".chosen").bounding_box()["y"] + 1 < 800
    page.goto("about:blank")
    page.go_back()
    assert (run.get_by_label("Show").input_value(), run.locator(".card:visible").count()) == ("wrong", failing)
    page.go_back()
    page.go_back()
    page.wait_for_function("!location.hash")
    run.get_by_text("12 of 12 shown").wait_for()
    assert (run.get_by_label("Show").input_value(), run.locator(".card:visible").count()) == ("", 12)


@pytest.mark.parametrize("width", [390, 1024])
def test_a_picture_opens_in_view_by_keyboard_and_is_saved_with_its_marks(visit, width, tmp_path):
    page = visit(width=width)
    button = card(opened(page, BOXES), 6).locator(".enlarge")
    small = button.bounding_box()["width"]
    button.focus()
    page.keyboard.press("Enter")
    large, legend = (page.locator(f"dialog {part}").bounding_box() for part in ("image", ".legend"))
    assert large["width"] > 1.1 * small and large["x"] >= 0 and large["x"] + large["width"] <= width
    assert large["y"] >= 0 and legend["y"] + legend["height"] <= 800
    with page.expect_download() as download:
        page.get_by_role("button", name="Save as PNG").click()
    download.value.save_as(tmp_path / "saved.png")
    colours = {colour for _, colour in Image.open(tmp_path / "saved.png").convert("RGB").getcolors(10**7)}
    assert {(0x0A, 0x52, 0xD0), (0xC2, 0x41, 0x0C)} <= colours
    page.keyboard.press("Escape")
    assert button.evaluate("button => button === document.activeElement")


def test_a_reply_shows_its_prompt_and_reasoning_as_text(visit):
    run = opened(visit(), BOXES)
    for number, expected in ((0, ["I look closely.", "bbox_2d"]), (2, ["count again", "cut off"]), (3, [HOSTILE])):
        card(run, number).get_by_text("Full reply").click()
        texts = card(run, number).locator("pre").all_inner_texts()
        assert all(part in text for part, text in zip(["Find every object", *expected], texts, strict=True))
    assert "11 tokens in, 7 out" in card(run, 0).inner_text()


def test_boxes_and_their_filters(visit):
    run = opened(visit(), BOXES)
    swapped = card(run, 7)
    assert "with the wrong label, 0 missed, 0 extra" in swapped.inner_text()
    assert "said door is window " in swapped.locator("svg text").all_text_contents()
    crowded = card(run, 5)
    hits = int(crowded.locator("p").first.inner_text().split()[0])
    assert crowded.locator("rect.hit").count() == hits > 0 and crowded.locator(".halo").count() == 1
    assert run.locator("[name=category]").locator("option").all_inner_texts()[1:] == [
        "door",
        "nothing to find",
        "window",
    ]
    run.get_by_label("Show").select_option("right")
    passed = run.locator(".card:visible").count()
    assert card(run, 0).is_visible() and card(run, 0).locator("header b").inner_text() != "1.00"
    assert (
        run.locator("tr", has=run.page.get_by_role("rowheader", name="pass@1")).locator("b").inner_text()
        == f"{passed / 11:.3f}"
    )


def test_a_sampled_gallery_has_failures_of_every_category(visit):
    run = opened(visit(), MAP, "guesser")
    run.get_by_label("Show").select_option("wrong")
    for category in ("land", "water"):
        run.locator("[name=category]").select_option(category)
        shown, _, total, _ = run.locator("output").inner_text().split()
        assert 0 < int(shown) == run.locator(".card:visible").count() <= int(total)


def test_a_comparison_shows_the_largest_changes_both_ways(visit):
    boxes = visit("comparison.html").locator(".comparison", has_text=BOXES)
    assert {text[0] for text in boxes.locator(".change header b").all_inner_texts()} == {"+", "-"}
    left, right = (image.bounding_box() for image in boxes.locator(".change").first.locator("image").all())
    assert abs(left["y"] - right["y"]) < 8 and left["x"] + left["width"] < right["x"]


def test_ten_models_on_the_standard_suite_fit_in_15_megabytes(tmp_path):
    def respond(request):
        thought = f"Request {request.number} needs <much> thought. " * 150
        return completion(
            thought[:300] + (r"\boxed{1}" if request.text in cells() else "<answer>[]</answer>"), reasoning=thought
        )

    with serve(respond) as server:
        visgeo("run", "standard", *(f"-mstep-{step}" for step in range(10)), "-b", server.url, "-o", tmp_path)
    html = (tmp_path / "report.html").read_text()
    assert len(html.encode()) < 15_000_000 and all('class="card"' in part for part in html.split('class="run"')[1:])
