import pytest


@pytest.fixture(autouse=True)
def only_loopback():
    """These tests alone may reach the hub, to download their models."""


@pytest.fixture(autouse=True)
def online(monkeypatch):
    import huggingface_hub.constants

    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", False)
    monkeypatch.delenv("HF_HUB_OFFLINE")
