"""Tables in terminals of every width."""

import io

import pytest
from rich.console import Console

from visgeo.report.terminal_tables import laid_out

CELLS = {
    "environment": "object-detection-vl",
    "model": "Qwen/Qwen2.5-VL-7B-Instruct [bold]",
    "examples /\nrollouts": "1,000 / 4,000",
    "reward [95%]": "0.287 [0.058, 0.671]",
    "reward of the\nmajority vote": "0.312 [0.077, 0.702]",
    "cost": "$0.000878",
    "": "11% cut off",
}


@pytest.mark.parametrize("width", [60, 76, 80, 100, 200])
def test_no_figure_is_broken_over_two_lines(width):
    console = Console(width=width, file=io.StringIO())
    console.print(laid_out(list(CELLS), [list(CELLS.values())], width))
    printed = console.file.getvalue()
    assert {"4,000", "[0.058,", "0.671]", "[0.077,", "0.702]", "$0.000878", "11%", "[bold]"} <= set(printed.split())
    assert (CELLS["environment"] in printed) == (width not in (76, 80))
    is_table = "─" in printed
    assert is_table == (width >= 76) and max(map(len, printed.splitlines())) <= width
