"""Why an answer about curves is wrong, for each of the questions. docs/causes.md lists the causes."""

import math
import re
from collections.abc import Iterator
from typing import NamedTuple

from curvebench_hard.questions.parents_scoring import Parents, read_parents
from curvebench_hard.scoring import answer_in
from visgeo.answers.loose import stated_yes_or_no
from visgeo.benchmark import Amount, Cause, Diagnosis, Kind
from visgeo.benchmark.facts import Facts, look_and_level, number_of
from visgeo.benchmark.numbers import number_diagnosis
from visgeo.rollouts import Rollout
from visgeo.trees import tree_from_edges

_INTEGER = re.compile(r"[0-9]++")
_OUTSIDE = re.compile(r"\b(?:the )?(?:outside|outer region|root)\b(?! ?\(?(?:region )?0)", re.I)
_THINGS = "pictures"

_DEPTH = Amount("up to depth {}", "from depth {}")
_CURVES = number_of("curve")
_CATEGORY = Kind("in the category {}")
_DOT_DEPTH = Amount("with the dot up to depth {}", "from depth {}")
_DOT_REGIONS = Kind("where the right answer is {}")
_DOT_DISTANCE = Amount("whose dots are at most {} px apart", "where they are {} px or more apart")


def _scene_facts(rollout: Rollout) -> Facts:
    facts = rollout.facts
    own: Facts = {_DEPTH: facts["depth"], _CURVES: facts["curve_count"], _CATEGORY: facts["category"]}
    return own | look_and_level(rollout)


def _count_facts(rollout: Rollout) -> Facts:
    return {_CURVES: rollout.truth, **_scene_facts(rollout)}


def _depth_facts(rollout: Rollout) -> Facts:
    return {_DOT_DEPTH: rollout.truth, **_scene_facts(rollout)}


def _same_region_facts(rollout: Rollout) -> Facts:
    distance = round(math.dist(*rollout.facts["marks"]))
    return {_DOT_REGIONS: ("no", "yes")[rollout.truth], **_scene_facts(rollout), _DOT_DISTANCE: distance}


def _reread_pairs(text: str, rollout: Rollout) -> Iterator[str]:
    """Takes the integers of `text` two by two, whatever stands between them. An odd one at the start is a count."""
    for words in (text, _OUTSIDE.sub("0", text)):
        numbers = _INTEGER.findall(words)
        if len(numbers) < 2 and numbers != ["0"]:  # or any reply would pass for a picture without curves
            continue
        numbers = numbers[len(numbers) % 2 :]
        for firsts, seconds in ((numbers[::2], numbers[1::2]), (numbers[1::2], numbers[::2])):
            lines = map("{} {}".format, firsts, seconds)
            yield "\n".join(["<answer>", str(len(firsts)), *lines, "</answer>"])


class _TreeAnswer(NamedTuple):
    excess: int | None  # how many more curves it has than the truth; None if it is no tree
    matches_unrooted: bool


def _examine_tree(rollout: Rollout) -> _TreeAnswer | None:
    answer = answer_in(rollout.reply, rollout.options)
    if answer is None:
        return None
    tree = answer.tree()
    if tree is None:
        return _TreeAnswer(None, False)
    return _TreeAnswer(len(tree) - 1 - len(rollout.truth), rollout.scores["unrooted_tree_match"] == 1)


class _ParentsAnswer(NamedTuple):
    said: Parents
    true: Parents


def _examine_parents(rollout: Rollout) -> _ParentsAnswer | None:
    said = read_parents(rollout.reply, rollout.options["starts_in_think"])
    if said is None:
        return None
    return _ParentsAnswer(said, {str(child): {str(parent)} for parent, child in rollout.truth})


def _lines(parents: Parents) -> set[tuple[str, str]]:
    lines = set()
    for child, own in parents.items():
        for parent in own:
            lines.add((child, parent))
    return lines


def _has_parent_first(answer: _ParentsAnswer) -> bool:
    return {line[::-1] for line in _lines(answer.said)} == _lines(answer.true)


def _is_no_tree(answer: _ParentsAnswer) -> bool:
    lines = _lines(answer.said)
    return len(lines) > len(answer.said) or tree_from_edges(lines, "0") is None


TREE = Diagnosis(
    causes=(
        Cause("not_a_tree", "The edges form no tree around region 0.", lambda answer: answer.excess is None),
        Cause("curves_missed", "The tree has too few curves.", lambda answer: answer.excess < 0),
        Cause("curves_invented", "The tree has too many curves.", lambda answer: answer.excess > 0),
        Cause(
            "wrongly_nested",
            "The tree has as many curves as it should, but they are nested otherwise.",
            lambda answer: not answer.matches_unrooted,
        ),
        Cause(
            "wrong_root",
            "The tree is right but for its root: another region is taken for the outside.",
            lambda answer: answer.matches_unrooted,
        ),
    ),
    examine=_examine_tree,
    reread=_reread_pairs,
    facts=_scene_facts,
    things=_THINGS,
)
PARENTS = Diagnosis(
    causes=(
        Cause("parent_first", "Every pair is right, but the parent stands before the child.", _has_parent_first),
        Cause("curves_missed", "A region is given no parent.", lambda answer: answer.true.keys() - answer.said.keys()),
        Cause(
            "curves_invented",
            "A number that is not in the picture is given a parent.",
            lambda answer: answer.said.keys() - answer.true.keys(),
        ),
        Cause("not_a_tree", "A region has two parents, or its parents never lead to the outside.", _is_no_tree),
        Cause("wrongly_nested", "A region is given the wrong parent.", lambda answer: answer.said != answer.true),
    ),
    examine=_examine_parents,
    reread=_reread_pairs,
    facts=_scene_facts,
    things=_THINGS,
)
COUNT = number_diagnosis(_count_facts, _THINGS)
DEPTH = number_diagnosis(_depth_facts, _THINGS)
SAME_REGION = Diagnosis(
    causes=(
        Cause("false_yes", "The answer is yes, but a curve parts the dots.", lambda rollout: not rollout.truth),
        Cause("false_no", "The answer is no, but the dots lie in one region.", lambda rollout: rollout.truth),
    ),
    reread=lambda text, rollout: stated_yes_or_no(text),
    facts=_same_region_facts,
    things=_THINGS,
)
