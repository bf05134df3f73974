"""Models whose every reply a test decides."""

import json
from functools import cache

from tests.support.commands import visgeo
from tests.support.saved_runs import API_ERROR, save_run
from visgeo.benchmark import find

MAP = "blind-cartographer"
BUILTIN = {"source": "builtin"}


@cache
def cells():
    """The default geography examples by their prompt, each with its index."""
    return {one.question.text: (index, one) for index, one in enumerate(find(MAP).examples(**BUILTIN))}


def map_reply(example, right=True):
    return rf"\boxed{{{example.truth if right else 1 - example.truth}}}"


def knows_the_map(request):
    return map_reply(cells()[request.text][1])


def map_run(folder, model, pattern, arguments=()):
    """A saved geography run with an example for each character of `pattern`: 1 is right, 0 wrong, e an API error."""

    def answer(example, index, _):
        return API_ERROR if pattern[index] == "e" else map_reply(example, pattern[index] == "1")

    return save_run(folder / model, MAP, {"size": len(pattern), **dict(arguments)}, answer, model)


def run_map(folder, url, *flags, model="m", status=0):
    return visgeo("run", MAP, "-a", BUILTIN, "-m", model, "-b", url, "-o", folder, *flags, status=status)


def comparisons(*runs):
    return json.loads(visgeo("compare", *runs, "--json"))["comparisons"]


def own_rows(folder):
    return [
        json.loads(line) for path in sorted(folder.rglob("rollouts.jsonl")) for line in path.read_text().splitlines()
    ]
