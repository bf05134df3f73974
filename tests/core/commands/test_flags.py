"""What the command line takes and refuses."""

import sys

import pytest

from tests.support.commands import run, visgeo


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (("-a", '{"size": 1, "size": 2}'), "'size' stands twice"),
        (("-a", "[1]"), "not a JSON object"),
        (("-n", "0"), "whole number of 1 or more"),
        (("-T", "nan"), "number of 0 or more"),
    ],
)
def test_a_bad_value_is_refused_before_anything_is_loaded(capsys, flags, message):
    with pytest.raises(SystemExit):
        visgeo("run", "smoke", *flags)
    assert message in capsys.readouterr().err


def test_the_help_needs_no_heavy_import():
    program = "import sys, visgeo.cli; visgeo.cli.build_parser(); print({'numpy', 'pydantic'} & set(sys.modules))"
    assert run(sys.executable, "-c", program).stdout == "set()\n"
