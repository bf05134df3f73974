"""What the model is asked, and how an answer is written."""

import re

from visgeo.errors import VisgeoError

_COORDINATES = re.compile(r"([\d.]+)° ([NS]), ([\d.]+)° ([EW])")


def _degrees(value: float, positive: str, negative: str) -> str:
    digits = f"{abs(value):.6f}".rstrip("0").rstrip(".")
    return f"{digits}° {negative if value < 0 and digits != '0' else positive}"


def write_coordinates(lat: float, lon: float) -> str:
    """Writes a place as `41° N, 73° W`. Given signed decimals, small models answer by the minus sign."""
    return f"{_degrees(lat, 'N', 'S')}, {_degrees(lon, 'E', 'W')}"


def read_coordinates(prompt: str) -> tuple[float, float]:
    """Reads the signed latitude and longitude that `write_coordinates` put into `prompt`."""
    match = _COORDINATES.search(prompt)
    if match is None:
        raise VisgeoError("The baseline can't read this prompt. Put ${coordinates} in it, or use baseline-blind.")
    lat, lon = float(match[1]), float(match[3])
    if match[2] == "S":
        lat = -lat
    if match[4] == "W":
        lon = -lon
    return lat, lon


def prompt_fields(lat: float, lon: float) -> dict[str, str]:
    """What a user's own prompt can say of a place."""
    return {"coordinates": write_coordinates(lat, lon), "lat": f"{lat + 0.0:.9g}", "lon": f"{lon + 0.0:.9g}"}


def write_prompt(lat: float, lon: float) -> str:
    """Writes the question whether one place is land or water."""
    # The last box holds no answer, so that repeating the prompt earns nothing.
    return (
        f"Is the point at {write_coordinates(lat, lon)} on land or on water?\n"
        "Lakes count as water, and ice shelves as land. "
        r"Answer \boxed{1} for land or \boxed{0} for water. Only your last \boxed{} counts."
    )


def write_answer(label: int) -> str:
    """Writes `label`, 1 for land or 0 for water, as the prompt asks for it."""
    return rf"\boxed{{{label}}}"
