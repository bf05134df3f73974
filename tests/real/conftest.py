import pytest


@pytest.fixture(autouse=True)
def only_loopback():
    """These tests alone may reach the hub, to download their models."""
