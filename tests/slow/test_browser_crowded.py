"""A crowded page in Chromium: on paper, on a phone, and by keyboard and touch."""

import re
from itertools import combinations

import pytest

from tests.support.commands import visgeo
from tests.support.crowded import ENTRIES, MODELS, crowded_runs

pytestmark = pytest.mark.slow

A4_TEXT_WIDTH = 703  # pixels, within the page's margins
BOXES_OF = "parts => parts.map(part => part.getBoundingClientRect().toJSON())"
NEXT_FRAMES = "() => new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))"


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = crowded_runs(tmp_path_factory.mktemp("runs"))
    visgeo("report", folder, "-o", folder / "report.html")
    return folder


def run_of(page, entry):
    """Opens the first model's run on the entry in this column."""
    link = page.locator("#leaderboard tr", has_text=MODELS[0]).first.locator("a").nth(entry)
    link.click()
    return page.locator(link.get_attribute("href"))


def is_inside(inner, outer):
    across = outer["x"] <= inner["x"] + 1 and inner["x"] + inner["width"] <= outer["x"] + outer["width"] + 1
    return across and outer["y"] <= inner["y"] + 1 and inner["y"] + inner["height"] <= outer["y"] + outer["height"] + 1


def place_told(page):
    """The latitude and longitude in the tooltip, once any scrolling is over."""
    page.evaluate(NEXT_FRAMES)
    assert page.locator("#pointed").is_visible()
    lat, south, lon, west = re.match(r"(\d+)° (?:N|(S)), (\d+)° (?:E|(W))", page.inner_text("#pointed")).groups()
    return int(lat) * (-1 if south else 1), int(lon) * (-1 if west else 1)


def test_every_entry_is_printed_within_the_page_and_with_no_gradient(visit):
    page = visit(width=A4_TEXT_WIDTH)
    assert b"/ShadingType" not in page.pdf(format="A4", page_ranges="1-3")  # PDFium draws some of them black
    page.emulate_media(media="print")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert page.locator("#leaderboard .scale:visible").count() == len(MODELS) * len(ENTRIES)
    assert page.locator(".chart:visible").count() == page.locator(".chart").count() > len(ENTRIES)
    assert page.evaluate("document.documentElement.scrollWidth") <= A4_TEXT_WIDTH
    spilling = "parts => parts.filter(part => part.scrollWidth > part.clientWidth + 1).map(part => part.innerText)"
    assert page.locator("td, th, .panel").evaluate_all(spilling) == []


def test_a_bar_shows_its_cells_interval(visit):
    cell = visit().locator("#leaderboard tr", has_text=MODELS[1]).first.locator(".score").first
    mean, low, high = map(float, re.findall(r"\d\.\d+", cell.inner_text()))
    drawn = cell.locator(".scale").evaluate(
        """scale => [["::after", "left"], ["::before", "left"], ["::before", "right"]].map(
            ([part, side]) => parseFloat(getComputedStyle(scale, part)[side]) / scale.offsetWidth)"""
    )
    assert drawn == pytest.approx([mean, low, 1 - high], abs=0.01)


@pytest.mark.parametrize("width", [390, 1300])
def test_the_name_of_a_metric_breaks_only_after_an_underscore(visit, width):
    page = visit(width=width)
    broken_words = """cells => cells.flatMap(cell => [...cell.childNodes]).filter(word => {
        const range = new Range();
        range.selectNodeContents(word);
        return range.getClientRects().length > 1;
    }).map(word => word.textContent)"""
    for entry in (0, 1, 5):
        names = run_of(page, entry).locator("tr:has(.meaning) > th")
        assert names.count() and names.evaluate_all(broken_words) == []


def test_the_focus_stays_clear_of_the_sticky_column(visit):
    page = visit(width=390)
    table = page.locator("#leaderboard .scroll")
    table.focus()
    for key in ["Tab"] * 14 + ["Shift+Tab"] * 12:
        page.keyboard.press(key)
        focus, name, frame = (
            part.bounding_box() for part in (page.locator(":focus"), table.locator("th").first, table)
        )
        assert focus["x"] >= name["x"] + name["width"] and is_inside(focus, frame)


def test_the_tasks_are_shown_before_any_run_is_opened_and_back_closes_a_picture(visit):
    page = visit()
    tasks = page.locator(".task")
    assert not page.locator(".run[open]").count()
    assert [task.locator("image:visible").count() for task in tasks.all()] == [1, 1, 1]
    assert "An image to labelled boxes" in tasks.last.inner_text()
    address, viewer = page.url, page.locator("#viewer")
    tasks.last.locator(".enlarge").click()
    page.go_back()
    viewer.wait_for(state="hidden")
    assert page.url == address
    page.go_forward()
    viewer.get_by_role("button", name="Close").click()
    page.wait_for_function("() => history.state === null")
    page.go_back()
    assert page.url == "about:blank"


def test_only_the_first_charts_stand_between_the_leaderboard_and_the_runs(visit):
    page = visit()
    shown = page.locator(".chart:visible")
    assert shown.count() == 6 and "by difficulty" in shown.first.locator("img").get_attribute("alt")
    page.get_by_text("More charts").click()
    assert shown.count() == page.locator(".chart").count() > len(ENTRIES)


def test_a_link_to_a_rollout_that_the_sample_lacks_opens_its_run_and_says_so(visit):
    page = visit()
    run = page.locator(".run").nth(4)
    page.goto(f"{page.url}#example={run.get_attribute('id')}-0123456789")
    run.get_by_text("is not among these").wait_for()
    assert page.locator(".run[open]").count() == page.locator(".absent:visible").count() == 1


def test_a_zoomed_map_follows_the_arrow_keys(visit):
    page = visit()
    run_of(page, 0).locator(".enlarge").first.press("Enter")
    page.get_by_role("button", name="Zoom").press("Enter")
    page.keyboard.press("ArrowLeft")
    assert max(map(abs, place_told(page))) <= 15
    for keys, corner in ((("ArrowLeft", "ArrowUp"), (85, -175)), (("ArrowRight", "ArrowDown"), (-85, 175))):
        for key in keys * 36:
            page.keyboard.press(key)
        assert place_told(page) == corner
        cursor, tooltip, stage, dialog = (
            page.locator(part).bounding_box() for part in ("#cursor", "#pointed", ".stage", "#viewer")
        )
        assert is_inside(cursor, stage) and is_inside(tooltip, dialog) and abs(tooltip["y"] - cursor["y"]) < 120
    page.keyboard.press("Escape")
    assert page.locator("#pointed").is_hidden() and page.locator("#viewer").is_visible()
    page.keyboard.press("Escape")
    assert page.locator("#viewer").is_hidden()


def test_one_tap_reads_a_cell(visit):
    page = visit(width=390, has_touch=True, is_mobile=True)
    small = run_of(page, 0).locator(".enlarge image").first
    small.scroll_into_view_if_needed()

    def tap(image, lat, lon):
        box = image.bounding_box()
        page.touchscreen.tap(box["x"] + box["width"] * (lon + 180) / 360, box["y"] + box["height"] * (90 - lat) / 180)
        return place_told(page)

    large = page.locator(".stage image")
    assert tap(small, 25, 125) == (25, 125) and large.is_visible()
    assert tap(large, -35, -105) == (-35, -105)
    page.get_by_role("button", name="Zoom").tap()
    assert place_told(page) == (-35, -105)
    assert tap(large, -25, -85) == (-25, -85)


def test_the_map_among_the_tasks_can_be_read_too(visit):
    page = visit()
    page.locator(".task .enlarge").first.press("Enter")
    page.keyboard.press("ArrowLeft")
    assert max(map(abs, place_told(page))) <= 15


def test_scrolling_and_escape_close_the_tooltip(visit):
    page = visit()
    image, tooltip = run_of(page, 0).locator(".enlarge image").first, page.locator("#pointed")
    for leave in (lambda: page.keyboard.press("Escape"), lambda: page.mouse.wheel(0, 500)):
        image.hover(position={"x": 100, "y": 100})
        image.hover()
        place_told(page)
        leave()
        tooltip.wait_for(state="hidden", timeout=5000)


def test_captions_are_readable_in_a_picture_full_of_wrong_labels(visit):
    page = visit()
    for entry in (5, 9):
        card = run_of(page, entry).locator(".card").first
        assert card.locator("rect.mislabelled").count() > (30 if entry == 9 else 0)
        captions = card.locator("svg text").evaluate_all(BOXES_OF)
        assert captions and all(is_inside(box, card.locator("svg").bounding_box()) for box in captions)
        assert all(box["height"] > 20 for box in captions)
        for first, second in combinations(captions, 2):
            apart = first["right"] <= second["left"] or second["right"] <= first["left"]
            assert apart or first["bottom"] <= second["top"] + 1 or second["bottom"] <= first["top"] + 1
