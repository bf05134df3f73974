"""--price and --max-cost. The test server counts 11 tokens in and 7 out, so at PRICE each turn costs $0.025."""

import pytest

from tests.support.commands import figures, visgeo
from tests.support.server import completion, serve
from tests.support.tool_models import ToolUser, zoom
from visgeo.benchmark import find
from visgeo.runs.prices import dollars

pytestmark = pytest.mark.usefixtures("no_charts")

PRICE = "--price", "1000,2000"
PLACES = "blind-cartographer", "-a", {"source": "builtin", "size": 8}
WITH_TOOLS = {"source": "builtin", "difficulty": 1, "max_size": 320, "size": 3, "tools": "zoom"}


def run(server, folder, *flags, suite=PLACES, status=0):
    return visgeo("run", *suite, "-m", "m", "-b", server.url, "-c", 1, "-o", folder, *flags, status=status)


@pytest.mark.slow
def test_the_cost_is_in_the_table_the_page_and_the_json_and_a_price_can_come_later(tmp_path):
    with serve(lambda request: "Land.") as server:
        assert "$" not in run(server, tmp_path) and "cost" not in figures(tmp_path)[0]
        assert "$0.20" in run(server, tmp_path, *PRICE, "-m", "baseline")
        assert "$0.20" in run(server, tmp_path) and len(server.requests) == 8
    baseline, model = figures(tmp_path)
    assert (model["cost"], model["price"]) == (pytest.approx(0.2), {"input": 1000, "output": 2000})
    assert "cost" not in baseline and (tmp_path / "report.html").read_text().count("$0.20") == 2
    for name, cell in (("t.csv", ",0.200000,"), ("t.md", " 0.20 "), ("t.tex", "$0.20$")):
        visgeo("report", tmp_path, "--json", "--table", tmp_path / name)
        assert cell in (tmp_path / name).read_text()


def test_the_limit_holds_across_commands_models_and_entries(tmp_path, capsys):
    with serve(lambda request: "Land.") as server:
        for _ in range(2):
            run(server, tmp_path, *PRICE, "--max-cost", 0.075, "-m", "other", "-m", "baseline", status=1)
            assert len(server.requests) == 3
            error = capsys.readouterr().err
            assert "$0.075 is spent and --max-cost is $0.075. 13 rollout(s) are missing" in error
            assert f"-o {tmp_path}" in error
        assert [report["counts"]["rollouts"] for report in figures(tmp_path)] == [8, 3]
        assert "$0.40 in all" in run(server, tmp_path, *PRICE, "--max-cost", 0.4, "-m", "other")
        assert len(server.requests) == 16


def test_every_turn_counts_even_of_an_episode_that_is_broken_off_or_fails(tmp_path):
    model = ToolUser(find("curvebench-hard").examples(**WITH_TOOLS), [zoom(0, 0, 500, 500)], [zoom(0, 0, 900, 900)])
    suite = "curvebench-hard", "-a", WITH_TOOLS
    with serve(lambda request: 400 if request.number == 7 else model.respond(request)) as server:
        for limit, requests in ((0.05, 2), (0.05, 2), (0.15, 6)):
            run(server, tmp_path, *PRICE, "--max-cost", limit, suite=suite, status=1)
            assert len(server.requests) == requests
        (stopped,) = figures(tmp_path)
        assert (stopped["cost"], stopped["counts"]["rollouts"]) == (pytest.approx(0.15), 1)
        for errors in (1, 0):
            run(server, tmp_path, suite=suite)
            (report,) = figures(tmp_path)
            assert report["counts"]["api_error"] == errors
            assert report["cost"] == pytest.approx(0.025 * (len(server.requests) - 1))
    assert report["tokens"] == {"input": 99, "output": 63} and "includes $0.10 for episodes" in report["notes"][0]


def test_a_server_that_counts_no_tokens_has_no_cost_and_takes_no_limit(tmp_path, capsys):
    with serve(lambda request: completion("Land.") | {"usage": None}) as server:
        for _ in range(2):
            run(server, tmp_path, *PRICE, "--max-cost", 5, status=1)
            assert len(server.requests) == 1 and "no count of tokens" in capsys.readouterr().err
        assert "8 reply(s) came with no count of tokens, so the cost is unknown" in run(server, tmp_path, *PRICE)
    assert figures(tmp_path)[0]["cost"] is None


def test_reasoning_that_a_server_counts_only_in_its_total_is_paid_for(tmp_path):
    usage = {"prompt_tokens": 11, "completion_tokens": 7, "total_tokens": 118}
    with serve(lambda request: completion("Land.") | {"usage": usage}) as server:
        run(server, tmp_path, *PRICE, "--max-cost", 0.2, status=1)
    assert len(server.requests) == 1 and figures(tmp_path)[0]["cost"] == pytest.approx(0.225)


def test_a_dry_run_estimates_from_the_prompts_and_then_from_saved_rollouts(tmp_path):
    arguments = WITH_TOOLS | {"tools": None, "shots": 1}
    example = find("curvebench-hard").examples(**arguments)[0]
    characters, pixels = 2 * len(example.prompt) + len(example.shots[0].answer), 0
    for image in (example.image, example.shots[0].image):
        pixels += image.width * image.height
    expected = 2 * (round(characters / 4 + pixels / 750) * 1000 + 50 * 2000) / 1e6
    with serve(lambda request: "Land.") as server:
        flags = *PRICE, "--dry-run", "-t", 50, "-n", 1, "-r", 2, "-m", "baseline"
        printed = run(server, tmp_path / "none", *flags, suite=("curvebench-hard", "-a", arguments))
        assert f"The estimated cost is {dollars(expected)}." in printed and not server.requests
        run(server, tmp_path, "-n", 2)
        assert "The estimated cost is $0.15." in run(server, tmp_path, *PRICE, "--dry-run")


@pytest.mark.parametrize("flag", ["--price=3", "--price=1,2,3", "--price=-1,2", "--price=nan,1", "--max-cost=0"])
def test_bad_values_are_refused(flag, capsys):
    with pytest.raises(SystemExit):
        visgeo("run", "-m", "baseline", flag)
    assert flag.partition("=")[0] + ": " in capsys.readouterr().err


def test_a_limit_needs_a_price(capsys):
    visgeo("run", "-m", "baseline", "--max-cost", 1, "--dry-run", status=1)
    assert "needs a price" in capsys.readouterr().err


def test_dollars_keep_small_amounts():
    amounts = 0, 0.000012345, 0.5, 0.12345, 0.9999, 1234.567
    assert list(map(dollars, amounts)) == ["$0.00", "$0.0000123", "$0.50", "$0.123", "$1.00", "$1,234.57"]


def test_replies_that_the_server_broke_off_are_paid_for(tmp_path):
    with serve(lambda request: completion("La", "abort") if request.number else "Land.") as server:
        run(server, tmp_path, *PRICE, "--max-cost", 0.075, status=1)
        assert len(server.requests) == 3 and figures(tmp_path)[0]["cost"] == pytest.approx(0.075)
        run(server, tmp_path, *PRICE, "--max-cost", 0.1, status=1)
        assert len(server.requests) == 4 and figures(tmp_path)[0]["cost"] == pytest.approx(0.1)
