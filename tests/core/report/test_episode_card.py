"""The card of a rollout that had tools."""

import math
import re

from tests.support.tool_models import ToolUser, fill, zoom
from visgeo import evaluate
from visgeo.benchmark import find

CURVES = "curvebench-hard"


def test_a_card_gives_each_turn_and_no_number_hides_the_point_of_a_fill(tmp_path):
    arguments = {"source": "builtin", "size": 1, "difficulty": 1, "max_size": 400, "tools": ["zoom", "fill"]}
    turns = [zoom(100, 100, 600, 500)], [fill((100, 110), (999, 0)), zoom(900, 900, 10, 10)]
    model = ToolUser(find(CURVES).examples(**arguments), *turns)
    page = evaluate(model, CURVES, tmp_path, arguments=arguments).report.read_text(encoding="utf-8")
    episode = page.partition('<details class="episode"')[2]
    assert "Episode: 3 turns, 3 calls, 1 bad" in episode
    steps = re.findall(r"Turn \d|Call \d|Bad call|is scored", episode)
    assert steps == ["Turn 1", "Call 1", "Turn 2", "Call 2", "Call 3", "Bad call", "Turn 3", "is scored"]

    overview = episode.partition("</svg>")[0]
    assert re.findall(r">(\d)</text>", overview) == ["1", "2", "2"] and overview.count('<rect class="call"') == 1
    circles = [list(map(float, found)) for found in re.findall(r'cx="(.*?)" cy="(.*?)" r="(.*?)"', overview)]
    dots, tags = circles[:2], circles[2:]
    assert all(math.dist(dot[:2], tag[:2]) > tag[2] > dot[2] for dot in dots for tag in tags)
