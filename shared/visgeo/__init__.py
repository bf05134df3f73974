"""The core that every visgeo environment is built on. It imports none of them."""

__version__ = "0.1.0"


def require_version(package: str | None, version: str) -> None:
    """Each environment carries a copy of the core and Python uses just one, so all must be of one release."""
    if version != __version__:
        # Not an ImportError: verifiers would replace that one's message with its own.
        raise RuntimeError(
            f"{package} is version {version}, but the visgeo core in use is {__version__} ({__path__[0]}). "
            "Reinstall all visgeo environments from one release."
        )
