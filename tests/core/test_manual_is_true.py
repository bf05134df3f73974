import re

import pytest

from curvebench_hard.generator import LEVELS
from curvebench_hard.generator.winding.levels import LEVELS as WINDING_LEVELS
from object_detection_vl.generator.dense.levels import LEVELS as SHEET_LEVELS
from tests.support.commands import ENVIRONMENTS, ROOT
from tests.support.manual import PAGES
from visgeo.benchmark import find


def anchors(page):
    return {
        re.sub(r"[^\w -]", "", title).lower().replace(" ", "-")
        for title in re.findall(r"^#+ (.*)", page.read_text(), re.M)
    }


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.is_file() and (not anchor or anchor in anchors(target)), (path, anchor)


@pytest.mark.parametrize("name", ENVIRONMENTS)
def test_every_argument_and_metric_is_described(name):
    benchmark = find(name)
    text = "".join(
        (ROOT / page).read_text()
        for page in (f"environments/{name}/README.md", "docs/running.md", "docs/your-data.md", "docs/tools.md")
    )
    names = [*benchmark.config.model_fields, *benchmark.weights(benchmark.config().score_options())]
    assert not [one for one in names if f"| `{one}`" not in text]


def test_the_table_of_curve_levels():
    text = (ROOT / "environments/curvebench-hard/README.md").read_text()
    for category, levels in LEVELS.items():
        assert f"| `{category}` | " + " | ".join(f"{level.fewest}–{level.most}" for level in levels) in text


def has_row(page, title, values):
    return f"| {title} | " + " | ".join(map(str, values)) + " |" in (ROOT / page).read_text()


def test_the_tables_of_the_frontiers_levels():
    terrains, labyrinths, sheets = WINDING_LEVELS["terrain"], WINDING_LEVELS["labyrinth"], SHEET_LEVELS.values()
    rows = {
        "Terrain: curves": [f"{level.fewest}–{level.most}" for level in terrains],
        "Labyrinth: width of a corridor, in pixels": [level.grain for level in labyrinths],
        "Width of a window, in pixels": ["{}–{}".format(*level.widths) for level in sheets],
        "Types on a sheet": [level.types for level in sheets],
    }
    for name, levels in (("Terrain", terrains), ("Labyrinth", labyrinths)):
        rows[f"{name}: least depth of the tree"] = [level.least_depth for level in levels]
        rows[f"{name}: smallest `max_size`"] = [level.smallest_side for level in levels]
    assert not [title for title, values in rows.items() if not has_row("docs/frontier.md", title, values)]
