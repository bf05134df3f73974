import pytest
from hypothesis import given
from hypothesis import strategies as st

from visgeo.answers.short import read_number, read_yes_or_no
from visgeo.answers.short_scoring import score_number, score_yes_or_no


@pytest.mark.parametrize(
    "reply",
    [
        *(
            "7",
            " 7.\n",
            "007",
            "Seven",
            "seven curves.",
            "7 closed curves",
            "7 (windows)",
            "**7**",
            "$7$",
            "[7]",
            "- 7",
        ),
        *('"7"', "`7`", "```text\n7\n```", "<b>7</b>", "7<|im_end|>", r"\(7\)", "7 t-shirts", "7 fenêtres", "**7.**"),
        *("<answer>7</answer>", "3 or 4? <ANSWER>\n7\n</ANSWER> Not 8.", "<answer>6</answer> <answer>7</answer>"),
        *(r"So \boxed{7}.", r"\boxed{6} \boxed{\text{7 curves}}", r"\boxed{6} <answer>7</answer>", "<answer>7"),
        *(r"<answer>7</answer> \boxed{6}", r"<answer>\boxed{7}</answer>", "It is <|begin_of_box|>7<|end_of_box|>."),
        *(r"\boxed{6} <|begin_of_box|>7<|end_of_box|>", r"<|begin_of_box|>6<|end_of_box|> \boxed{7}"),
        "<think><answer>6</answer></think>7",
        *("```text\r\n7\r\n```", "\ufeff7", "<answer>\u200b7\u200e</answer>", "(7\r\n)"),
    ],
)
def test_these_say_seven(reply):
    assert read_number(reply) == 7


@pytest.mark.parametrize(
    "reply",
    [
        *("", "N", "7 8", "7\n8", "7, 8", "7-8", "7–8", "7 to 8", "7 or 8", "7 or more", "7+", "7.5", "7/8", "1e3"),
        *("seven eight", "twenty one", "twenty-one", "thirty", "7 hundred", "7 curves and 8 regions", "7**8", "7th"),
        *("There are 7 curves.", r"\boxed{7", r"\boxed{7 or \boxed{8}}", r"<answer>\boxed{7}\boxed{8}</answer>", "²"),
        *("<answer>7</answer><answer>unsure</answer>", "<think>7", "9" * 5000, "7\u200b8"),
    ],
)
def test_these_give_no_number(reply):
    assert read_number(reply) is None


def test_other_numbers():
    assert [read_number(text) for text in ("0", "zero", "twenty", "1,204", "-3")] == [0, 0, 20, 1204, -3]


@pytest.mark.parametrize(
    ("replies", "verdict"),
    [
        (("yes", "Yes.", "YES!", "true", "1", "**Yes**", r"\boxed{\text{True}}", "no? <answer>yes</answer>"), 1),
        (("no", "No.", "false", "0", "<|begin_of_box|>No<|end_of_box|>"), 0),
        (("", "yes or no", "yes/no", "yes no", "not yes", "maybe", "2", "10", "Yes, they are."), None),
    ],
)
def test_yes_and_no(replies, verdict):
    assert [read_yes_or_no(reply) for reply in replies] == [verdict] * len(replies)


WRAPPERS = st.sampled_from(["{}", "**{}**.", "<answer>{}</answer>", r"\boxed{{{}}}", r"<answer>$\text{{{}}}$</answer>"])
NUMBERS = st.integers(0, 10**6)


@given(NUMBERS, NUMBERS, WRAPPERS)
def test_a_number_is_right_only_where_it_is_the_truth(number, truth, wrapper):
    right = float(number == truth)
    assert score_number(wrapper.format(number), truth) == {"reward": right, "exact_match": right, "format_reward": 1}


@given(NUMBERS, NUMBERS, st.sampled_from([" ", "\n", ", ", " or ", "-", "/", "**", "$$", r"\,", "<br>"]), WRAPPERS)
def test_two_numbers_are_no_answer(first, second, between, wrapper):
    assert read_number(wrapper.format(f"{first}{between}{second}")) is None


@pytest.mark.parametrize("truth", [-1, 1.5, "1", None, [1]])
def test_bad_truth_raises(truth):
    for score in (score_number, score_yes_or_no):
        with pytest.raises(ValueError, match="Truth must be"):
            score("1", truth)


@pytest.mark.parametrize("reply", ["One cannot tell.", "One moment, please", "One might guess", "7 I think"])
def test_a_sentence_that_starts_with_a_number_is_no_answer(reply):
    assert read_number(reply) is None
