"""The table of causes and its filter, in Chromium."""

import pytest

from tests.support.commands import visgeo
from tests.support.saved_runs import API_ERROR, save_run

pytestmark = pytest.mark.slow

# With more rollouts than a gallery holds, so that the rare causes must be sought out.
RARE = {7: API_ERROR, 150: "Hm.", 151: "Hm."}


def answer(one, index, rollout):
    return RARE.get(index, rf"\boxed{{{one.truth}}}")


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    save_run(folder / "a", "blind-cartographer", {"size": 400}, answer, "careful")
    save_run(folder / "b", "blind-cartographer", {"size": 400}, lambda *_: r"\boxed{0}", "wet")
    visgeo("report", folder, "-o", folder / "report.html")
    return folder


def run_of(page, model):
    return page.locator(".run", has=page.get_by_role("heading", name=model))


def badges(run):
    return run.locator(".card:visible .badge").all_inner_texts()


@pytest.mark.parametrize("width", [390, 1300])
def test_a_click_on_a_cause_shows_just_its_rollouts(visit, width):
    page = visit(width=width)
    run, other = run_of(page, "careful"), run_of(page, "wet")
    cards_of_other = other.locator(".card:visible").count()
    run.get_by_label("Show").select_option("right")  # it would hide them all
    row = run.locator(".causes tr", has_text="no answer")
    assert row.locator("td").all_inner_texts() == ["under 1%", "2", f"{2 / 399:.3f}"]
    row.locator("td").first.click()
    assert badges(run) == ["no answer"] * 2 and run.locator("output").inner_text() == "2 of 2 shown"
    assert 0 <= run.locator(".card:visible").first.bounding_box()["y"] < 800
    assert other.locator(".card:visible").count() == cards_of_other
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert run.locator(".causes .scroll").evaluate("table => table.scrollWidth <= table.clientWidth")


def test_a_cause_is_chosen_by_keyboard_and_kept_by_links_and_back(visit):
    page = visit()
    run = run_of(page, "careful")
    link = run.locator(".causes").get_by_role("link", name="API error")
    link.press("Enter")
    assert badges(run) == ["API error"] and page.url.endswith(link.get_attribute("href"))
    assert badges(run_of(visit(page.url), "careful")) == ["API error"]
    run.get_by_role("combobox", name="Cause").select_option("right")
    assert not badges(run) and run.locator("output").inner_text().endswith(" of 397 shown")
    run.get_by_label("Show").select_option("wrong")
    assert run.locator("output").inner_text() == "0 of 0 shown"
    page.go_back()
    page.go_back()
    run.get_by_text("1 of 1 shown").wait_for()
    assert badges(run) == ["API error"]
