import json
import math

import pytest

from blind_cartographer import score
from blind_cartographer.parsing import land_probability
from blind_cartographer.prompt import write_coordinates


def read(reply):
    land, water = score(reply, 1), score(reply, 0)
    return 1 if land["reward"] else 0 if water["reward"] else None, land["format_reward"]


def test_corpus(corpus, corpus_cases):
    for case in corpus_cases("scoring-2/boxed_replies.jsonl"):
        assert read(case["reply"]) == (case["answer"], case["format_reward"]), case
    tokens = json.loads((corpus / "logprobs_response.json").read_text())["choices"][0]["logprobs"]["content"]
    assert land_probability(tokens) == pytest.approx(0.2667, abs=5e-5)


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        (r"\[ \boxed{\mathbf{ $1$ }} \]", (1, 1)),
        (r"\boxed{\textbf{LAND}}", (1, 0)),
        (r"\\boxed{\\text{1}}", (1, 1)),
        (r"\boxed{\textcolor{red}{\underline{\(0\)}}}", (0, 1)),
        (r"\boxed{<|begin_of_box|>0<|end_of_box|>}", (0, 1)),
        (r"\boxed{ hmm, \boxed{0}", (0, 1)),
        (r"}} \boxed{1} {{", (1, 1)),
        (r"\boxed{1} then \boxed{maybe}", (None, 0)),
        (r"\boxed{1} then \boxed{}", (None, 0)),
        (r"\boxed{0 or \boxed{1}}", (None, 0)),
        (r"\boxed{__0__.}", (0, 1)),
        (r"\boxed{\text{Water (0)}}", (0, 0)),
        (r"\boxed{1 - land}", (1, 0)),
        (r"\boxed{0 (land)}", (None, 0)),
        ("**Land**.<|im_end|>", (1, 0)),
        ("It is far inland. <answer> 1 </answer>", (1, 0)),
        ("Open sea: <|begin_of_box|>water<|end_of_box|>", (0, 0)),
        ("<answer>unsure</answer><|begin_of_box|>1<|end_of_box|>", (None, 0)),
        (r"<answer>1</answer> \boxed{no idea}", (None, 0)),
        ("land or water", (None, 0)),
        ("1 0", (None, 0)),
        (r"\boxed{1", (None, 0)),
        (r"\boxed{-1}", (None, 0)),
        (r"\boxed{0.5}", (None, 0)),
        (r"\boxed{\neg 1}", (None, 0)),
        (r"\boxed{\text{1}", (None, 0)),
    ],
)
def test_boxes(reply, expected):
    assert read(reply) == expected


def token(text, **rivals):
    top = [{"token": name, "logprob": math.log(chance)} for name, chance in rivals.items()]
    return {"token": text, "logprob": math.log(0.1), "top_logprobs": top}


@pytest.mark.parametrize(
    ("tokens", "expected"),
    [
        (
            [
                token("1", **{"1": 1}),
                token(r"\boxed{"),
                token("0", **{"0": 0.4, "1": 0.1, " 1": 0.1, "10": 0.4}),
                token("}"),
            ],
            1 / 3,
        ),
        ([token(r"\boxed"), token("{1}", **{"{1}": 0.6, "{0}": 0.2})], 0.75),
        ([token(r"\boxed{"), token("1", **{"0": 0.9}), token("}")], 0.1),
        ([token(r"<think>\boxed{"), token("1", **{"1": 1}), token("}</think>")], None),
        ([token(r"\boxed{"), token("land", **{"1": 0.3}), token("}")], None),
        ([token(r"\boxed{"), token("1"), token("}")], None),
        ([token(r"\boxed{"), token("1})", **{"1})": 0.3, "▁1": 0.3, "0}\\": 0.2})], 0.75),
        ([], None),
    ],
)
def test_p_land(tokens, expected):
    assert land_probability(tokens) == pytest.approx(expected)


def test_coordinates_have_hemispheres_and_no_sign():
    written = [write_coordinates(*place) for place in ((41, -73), (-0.25, 100), (-0.0, -180))]
    assert written == ["41° N, 73° W", "0.25° S, 100° E", "0° N, 180° W"]
