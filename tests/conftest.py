import json
import os
import socket
from pathlib import Path

import pytest
from hypothesis import settings

# Set before any library reads them, and inherited by every process that a test starts.
os.environ["HF_HUB_OFFLINE"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=80, database=None)
settings.load_profile("seeded")


_LONGEST_FILES = ("test_manual.py", "test_installs.py", "test_browser.py")


def pytest_collection_modifyitems(items):
    """The longest slow files start first, so that no worker is left with one of them at the end."""
    items.sort(key=lambda item: item.path.name not in _LONGEST_FILES)


@pytest.fixture(autouse=True)
def only_loopback(monkeypatch):
    resolve = socket.getaddrinfo

    def checked(host, *args, **kwargs):
        assert host in (None, "", "127.0.0.1", "::1", "localhost", b"127.0.0.1"), f"a test reached for {host}"
        return resolve(host, *args, **kwargs)

    monkeypatch.setattr(socket, "getaddrinfo", checked)


@pytest.fixture(scope="session")
def corpus():
    """Real and worked cases, which are kept outside the repository."""
    folder = os.environ.get("VISGEO_CORPUS")
    if not folder:
        pytest.skip("VISGEO_CORPUS is not set")
    return Path(folder)


@pytest.fixture(scope="session")
def corpus_cases(corpus):
    def read(name):
        cases = [json.loads(line) for line in (corpus / name).read_text(encoding="utf-8").splitlines()]
        assert cases
        return cases

    return read


@pytest.fixture
def no_charts(monkeypatch):
    """Drawing a page's charts takes most of the time of a small run."""
    monkeypatch.setattr("visgeo.report.page.charts_of", lambda board: [])
