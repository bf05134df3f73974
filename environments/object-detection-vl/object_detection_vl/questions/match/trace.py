"""A short worked trace: the marked window's type, and then where its like stand in each building."""

from collections import defaultdict

from object_detection_vl.generator.dense.layout import DenseSheet
from visgeo.examples import Example
from visgeo.sampling import seeded

_OPENINGS = ("The marked window has {}.", "In the red frame I see {}.", "The type to find has {}.")
_PLANS = (
    "I will take the buildings in reading order, each from its top floor down, and count windows from the left.",
    "Going through the buildings from the top left, floor by floor, with windows numbered from the left.",
)
_TOTALS = ("In all: {}.", "That makes {}.", "So I should list {}.")


def _places(scene: DenseSheet) -> dict[int, dict[int, list[int]]]:
    """For each building and each floor that has any, the places of the matches among that floor's windows."""
    places: dict[int, dict[int, list[int]]] = defaultdict(dict)
    passed: dict[tuple[int, int], int] = defaultdict(int)
    matches = set(scene.matches)
    for window in scene.windows:
        floors = places[window.building]
        passed[window.building, window.floor] += 1
        if window in matches:
            floors.setdefault(window.floor, []).append(passed[window.building, window.floor])
    return places


def trace(example: Example) -> str:
    """Names the marked type, and lists its windows floor by floor. An export has no scene, so there it only counts."""
    rng, scene = seeded("trace", example.id), example.question.scene
    lines = [rng.choice(_OPENINGS).format(example.question.facts["window_type"])]
    if scene is not None:
        lines.append(rng.choice(_PLANS))
        for building, floors in _places(scene).items():
            parts = []
            for floor, places in floors.items():
                name = f"floor {floor + 1}" if floor else "ground floor"
                parts.append(f"{name}, no. {', '.join(map(str, places))}")
            lines.append(f"Building {building + 1}: {'; '.join(parts) or 'none'}.")
    lines.append(rng.choice(_TOTALS).format(example.question.facts["object_count"]))
    return "\n".join(lines)
