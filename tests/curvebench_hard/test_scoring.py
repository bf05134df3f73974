import random
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from curvebench_hard import examples, score
from curvebench_hard.prompt import write_answer

TRUTH = [[0, 1], [1, 2], [0, 3]]


@pytest.mark.parametrize("name", ["curve_replies.jsonl", "scoring-2/tree_replies.jsonl"])
def test_corpus(corpus_cases, name):
    for case in corpus_cases(name):
        scores = score(case["reply"], case["truth"])
        assert (scores["tree_reward"], scores["node_count_reward"]) == (
            case["tree_reward"],
            case["node_count_reward"],
        ), case
        assert scores["unrooted_tree_match"] >= case.get("published_tree_reward", 0)


@pytest.mark.parametrize(
    "reply",
    [
        "<ANSWER>3\r\n5, 0\r\n(6, 5)\r\n- 7 -> 0\r\n</Answer>",
        "<answer>\n5 0\n6 5\n7 0",
        r"<answer>3\n5 0\n6 5\n7 0</answer>",
        "<answer>\n```text\n3 // regions\nchild parent\n0 5 # 1 ring\n5 6\n6 5\n07 → 00\n9\n```</answer>",
        "<answer>1\n1 0<answer>3\n5 0\n6 5\n7 0</answer> as the <answer> tags show. <answer>done</answer>",
        "<answer><|begin_of_box|>3\n5 0\n6 5\n7 0<|end_of_box|></answer>",
        "<answer>3\n5 0\n6 5\n7 0</s>",
        "<answer>3\n| 5 | 0 |\n| 6 | 5 |\nregion 8 in 7\n1 2 3\n2.5\n| 7 | 0 |</answer>",
        f"<answer>3\n{'5' * 5000} 0\n6 {'5' * 5000}\n7 0</answer>",
        "<answer>3\n1) 5 0 [outer]\n**2.** 6 5 (inside it).\n(3) 7, 0</answer>",
        r"<answer>\begin{array}{cc} 5 \rightarrow 0 \\ 6 & 5 \newline \text{7 0} \end{array}</answer>",
        "<answer>3<br>5 0<BR/>6 -&gt; 5<br />7 0</answer>",
        "<answer>0 (root)\n0 0\n3\n5 0\n6 5\n7 0\n8 7 (not in 5)</answer>",
        "<answer>```\n3: (5, 0), (6, 5), (7, 0)\n```</answer>",
        "<|begin_of_box|>1<|end_of_box|> No: <|begin_of_box|>3\n5 0\n6 5\n7 0<|end_of_box|> 4 7",
    ],
    ids=range(15),
)
def test_spellings_of_a_right_answer(reply):
    assert score(reply, TRUTH) == dict.fromkeys(
        ("reward", "tree_reward", "node_count_reward", "unrooted_tree_match", "format_reward"), 1
    )


@pytest.mark.parametrize(
    ("block", "tree", "count", "unrooted"),
    [
        ("3\n1 0\n2 1\n3 2", 0, 1, 1),
        ("3\n1 0\n2 0\n3 0", 0, 1, 0),
        ("2\n1 0\n2 1\n3 0", 1, 0, 1),
        ("1 0\n2 1\n3 0\n3 3", 0, 0, 0),
        ("1 0\n2 1\n4 3", 0, 1, 0),
        ("3", 0, 1, 0),
        ("9" * 5000, 0, 0, 0),
    ],
    ids=range(7),
)
def test_partly_right_answers(block, tree, count, unrooted):
    scores = score(f"<answer>{block}</answer>", TRUTH)
    assert list(scores.values()) == [0.7 * tree + 0.3 * count, tree, count, unrooted, 1]


def test_only_a_count_of_zero_is_the_empty_picture():
    assert [score(f"<answer>{block}</answer>", [])["tree_reward"] for block in ("0", "2", "")] == [1, 0, 0]


@given(st.integers(1, 30).flatmap(lambda n: st.tuples(*(st.integers(0, node) for node in range(n)))), st.randoms())
def test_a_true_answer_scores_one_under_any_numbering_and_order(parents, rng):
    truth = [[parent, child + 1] for child, parent in enumerate(parents)]
    names = [0, *rng.sample(range(1, 1000), len(truth))]
    edges = [rng.sample([names[parent], names[child]], 2) for parent, child in rng.sample(truth, len(truth))]
    assert set(score(write_answer(edges), truth, partial_credit=True).values()) == {1}


def test_the_limit_of_edges(caplog):
    chain = [[node, node + 1] for node in range(10_001)]
    assert score(write_answer(chain[:-1]), chain[:-1], partial_credit=True)["reward"] == 1
    assert not any(score(write_answer(chain), chain).values()) and "10,000 edges" in caplog.text


def test_partial_credit_takes_over_the_trees_weight():
    star = [[0, child] for child in range(1, 21)]
    scores = score(write_answer(star[:-1]), star, partial_credit=True)
    assert scores["tree_reward"] == 0 and 0.5 < scores["tree_similarity"] < 1
    assert scores["reward"] == pytest.approx(0.7 * scores["tree_similarity"] + 0.3 * (19 / 20) ** 4)
    counts = [("0", [], 1), ("0", star, 0), ("40", star, 1 / 16), ("10001", star, 0), ("9" * 5000, star, 0)]
    for count, truth, expected in counts:
        assert score(f"<answer>{count}</answer>", truth, partial_credit=True)["count_similarity"] == expected
    assert "tree_similarity" not in score("", star)


def test_with_partial_credit_a_near_miss_beats_a_random_tree_of_the_right_size():
    rng, wins = random.Random(0), []
    for example in examples(source="builtin"):
        truth = example.truth
        leaf = rng.choice([edge for edge in truth if edge[1] not in {parent for parent, _ in truth}])
        guesses = [edge for edge in truth if edge != leaf], [[rng.randrange(child), child] for _, child in truth]
        near, chance = (score(write_answer(edges), truth, partial_credit=True)["reward"] for edges in guesses)
        wins.append(near > chance)
    assert sum(wins) >= 0.9 * len(wins)


@pytest.mark.parametrize(
    ("reply", "tree", "count"),
    [
        ("<ANSWER>\n\n3\n1 0\n2 1 because\n...\n3 2\n</answer>", 1, 1),  # a chain, which only the root tells apart
        ("<answer>4\n7 8\n8 9\n9 8\n9 10</answer>", 1, 0),
        ("<think><answer>3\n1 0\n2 1\n3 0</answer></think><answer>1\n1 0</answer>", 1, 1),
        ("<answer>3\n1 0\n2 0\n3 0</answer><answer>3\n1 0\n2 1\n3 0</answer>", 0, 1),
        ("<answer>3\n1 0\n2 1\n3 0\n0 0</answer>", 0, 1),
        ("<answer>3\n1 0\n2 1\n3 0", 0, 0),
        ("<answer>1 0\n2 1\n3 0</answer>", 0, 0),
        ("<answer>3\n1 0\n2 -> 1\n3 0</answer>", 0, 0),
        ("<answer></answer>", 0, 0),
    ],
)
def test_published_scoring(reply, tree, count):
    scores = score(reply, TRUTH, scoring="published", starts_in_think=True)
    assert (scores["tree_reward"], scores["reward"]) == (tree, 0.7 * tree + 0.3 * count)


def test_published_scoring_has_no_partial_credit():
    for options in ({"scoring": "published", "partial_credit": True}, {"scoring": "paper"}):
        with pytest.raises(ValueError, match="scoring"):
            score("", TRUTH, **options)
        with pytest.raises(ValueError, match="scoring"):
            examples(source="builtin", **options)


def test_published_scoring_gives_the_recorded_verdicts(corpus_cases):
    """The replies predate the count line, so one is put in."""
    for case in corpus_cases("curve_replies.jsonl"):
        reply = re.sub("(?i)<answer>", "<answer>0\n", case["reply"])
        assert score(reply, case["truth"], scoring="published")["tree_reward"] == case["published_tree_reward"], case
