import os
import shutil

import pytest

from tests.core.test_runs import HOSTILE
from tests.support.commands import ENVIRONMENTS, visgeo
from tests.support.saved_runs import API_ERROR, save_run, true_reply

pytestmark = pytest.mark.slow

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    def answer(example, index, _):
        return {1: HOSTILE, 2: API_ERROR, 3: {"reply": "So", "is_truncated": True}}.get(index, true_reply(example))

    folder = tmp_path_factory.mktemp("runs")
    for name in ENVIRONMENTS:
        save_run(folder / name, name, {"size": 6}, answer, model=HOSTILE * 3)
    visgeo("report", folder, "-o", folder / "report.html")
    return folder / "report.html"


@pytest.mark.parametrize(("width", "scheme"), [(1400, "light"), (360, "dark")])
def test_the_page_works_offline_without_errors(report, width, scheme):
    from playwright.sync_api import sync_playwright

    program = os.environ.get("CHROMIUM") or next(
        filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
    )
    assert program, "Install Chromium, or name it in CHROMIUM."
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=program, args=QUIET).new_page(
            viewport={"width": width, "height": 900}, color_scheme=scheme, offline=True
        )
        complaints, requests = [], []
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda found: complaints.append(found))
        page.on("request", lambda request: requests.append(request.url))
        page.goto(report.as_uri())

        galleries = page.locator(".gallery").all()
        assert len(galleries) == 3
        for gallery in galleries:
            gallery.locator("summary").first.click()
            shown = gallery.locator(".card:visible")
            assert shown.locator("header b").all_inner_texts() == ["0.00", "0.00", "1.00", "1.00", "1.00", "not scored"]
            gallery.get_by_label("Sort").select_option("best")
            assert shown.locator("header b").first.inner_text() == "1.00"
            for choice, count in {"wrong": 2, "right": 3, "cut_off": 1, "api_error": 1, "unreadable": 1}.items():
                gallery.get_by_label("Show").select_option(choice)
                assert shown.count() == count
            shown.get_by_text("Full reply").click()
            assert shown.locator("pre").inner_text().startswith("</pre></script><img src=x")
            gallery.get_by_label("Show").select_option("")
            (category,) = gallery.locator("[name=category]").select_option(index=1)
            assert {card.get_attribute("data-category") for card in shown.all()} == {category}

        assert page.evaluate("document.documentElement.scrollWidth") <= width
        background = page.evaluate("getComputedStyle(document.body).backgroundColor")
        assert (int(background[4:].split(",")[0]) < 128) == (scheme == "dark")
        assert not complaints and [url for url in requests if not url.startswith("data:")] == [report.as_uri()]
