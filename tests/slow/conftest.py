"""Other programs, and Chromium. Each file that visits a page has a fixture `runs`, the folder of its pages."""

import os
import shutil

import pytest

from tests.support import installs
from tests.support.commands import BIN, run

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@pytest.fixture(scope="session", params=["0.3.1", "0.4.0"])
def v1_eval(request, tmp_path_factory):
    """The v1 command of that version of verifiers."""
    bin_dir = BIN
    if request.param == "0.4.0":
        bin_dir = installs.install_verifiers_040(tmp_path_factory.mktemp("v04"))
    version = run(bin_dir / "python", "-c", "import verifiers; print(verifiers.__version__)").stdout.strip()
    assert version == request.param
    return bin_dir / ("eval" if version == "0.3.1" else "vf-eval")


@pytest.fixture(scope="session")
def verl_site(tmp_path_factory):
    return installs.install_verl(tmp_path_factory.mktemp("verl"))


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    programs = map(shutil.which, (os.environ.get("CHROMIUM", "chromium"), "chromium-browser", "google-chrome"))
    program = next(filter(None, programs), None)
    assert program, "Install Chromium, or name it in CHROMIUM."
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET)


@pytest.fixture
def visit(browser, runs):
    """Opens a page, and checks afterwards that it made no complaint and no request."""
    pages, complaints = [], []

    def open_page(name="report.html", width=1300, **settings):
        page = browser.new_page(viewport={"width": width, "height": 800}, offline=True, **settings)
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda found: complaints.append(str(found)))
        page.on("request", lambda one: one.url.startswith(("data:", "file:")) or complaints.append(one.url))
        page.goto(name if "://" in name else (runs / name).as_uri())
        pages.append(page)
        return page

    yield open_page
    for page in pages:
        page.close()
    assert not complaints
