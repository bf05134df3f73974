"""What the model is asked, and how an answer is written."""

import re

from visgeo.errors import VisgeoError

_COORDINATES = re.compile(r"([\d.]+)° ([NS]), ([\d.]+)° ([EW])")


def _degrees(value: float, positive: str, negative: str) -> str:
    digits = f"{abs(value):.6f}".rstrip("0").rstrip(".")
    return f"{digits}° {negative if value < 0 and digits != '0' else positive}"


def write_coordinates(lat: float, lon: float) -> str:
    """As `41° N, 73° W`. Given signed decimals, small models answer by the minus sign."""
    return f"{_degrees(lat, 'N', 'S')}, {_degrees(lon, 'E', 'W')}"


def read_coordinates(prompt: str) -> tuple[float, float]:
    found = _COORDINATES.search(prompt)
    if found is None:
        raise VisgeoError("The baseline can't read this prompt. Put ${coordinates} in it, or use baseline-blind.")
    return float(found[1]) * (1 if found[2] == "N" else -1), float(found[3]) * (1 if found[4] == "E" else -1)


def prompt_fields(lat: float, lon: float) -> dict[str, str]:
    """What a user's own prompt can say of a place."""
    return {"coordinates": write_coordinates(lat, lon), "lat": f"{lat + 0.0:.9g}", "lon": f"{lon + 0.0:.9g}"}


def write_prompt(lat: float, lon: float) -> str:
    # The last box holds no answer, so that repeating the prompt earns nothing.
    return (
        f"Is the point at {write_coordinates(lat, lon)} on land or on water?\n"
        "Lakes count as water, and ice shelves as land. "
        r"Answer \boxed{1} for land or \boxed{0} for water. Only your last \boxed{} counts."
    )


def write_answer(label: int) -> str:
    return rf"\boxed{{{label}}}"
