import json
from itertools import permutations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from object_detection_vl import load_environment, score
from object_detection_vl.frames import BOX_FORMATS
from object_detection_vl.parsing.scanner import scan, scan_loosely
from object_detection_vl.prompt import write_answer

TRUTH = [{"bbox_2d": [100, 200, 300, 400], "label": "window"}, {"bbox_2d": [500, 600, 700, 800], "label": "door"}]
A, B = map(json.dumps, TRUTH)


def test_corpus(corpus_cases):
    for case in corpus_cases("scoring-2/box_replies.jsonl"):
        scores = score(case["reply"], case["truth"], **case["options"])
        assert scores.pop("reward") == scores["final_reward"]
        assert scores == pytest.approx(case["expected"], abs=1e-4), case["case"]


GLM_A, GLM_B = (f"<|begin_of_box|>[{one['bbox_2d']}]<|end_of_box|>" for one in TRUTH)
RIGHT = [
    f"Here's what I see: {A} and, it's small, {B}.",
    f'{{"result": {{"objects": [{A}, {B},], "tags": []}}}}',
    f'{{"box": [{A}, {B}]}}',
    f"[{A} {B}",
    f"[{A}, // the door\n {B}]",
    "({'label': 'Window ', 'box': (100, 200, 300, 400), 'sure': True}, "
    "{'bbox': ['500', '600', '7e2', 800.0], 'label': 'door'})",
    '[{"note": "a ] } \\" {", "bbox_2d": [100, 200, 300, 400], "label": "\\u0077indow", '
    '"parts": [{"box": [1, 1, 2, 2]}]}, ' + B + "]",
    f"<answer>[{A}]</answer> No: <answer>[{A}, {B}]</answer> I hope <answer> is right.",
    f"```json\n[{A}]\n```\nBetter:\n```\n[{A}, {B}]",
    f"<answer>see below</answer>\n```python\nboxes = [{A}, {B}]\n```\n```\nprint(boxes)\n```",
    f"<|begin_of_box|>[{A}, {B}]<|end_of_box|>",
    "<|object_ref_start|>window<|object_ref_end|><|box_start|>(100,200),(300,400)<|box_end|>"
    "<|object_ref_start|>door<|object_ref_end|><|box_start|>(500, 600), (700, 800)<|box_end|><|im_end|>",
    "window(100,200),(300,400) door(500,600),(700,800)",
    "<ref>window</ref><box>[[100, 200, 300, 400]]</box>, <ref>door</ref><box>[[500, 600, 700, 800]]</box>",
    "window[[100, 200, 300, 400]]\ndoor[[500, 600, 700, 800]]",
    "The window is at <|begin_of_box|>[[100,200,300,400]]<|end_of_box|>.\n"
    "2. **door**: <|begin_of_box|>[500,600,700,800]<|end_of_box|>",
    "<|begin_of_box|>[[100,200,300,400]]<|end_of_box|> window\n<|begin_of_box|>[[500,600,700,800]]<|end_of_box|> door",
    f"Found:\n1. {GLM_A} window\n2. {GLM_B} door",
    f"{GLM_A} window, {GLM_B} door",
    f"### Window\n{GLM_A}\nThe bounding box for the door in the image is {GLM_B}",
    "<|begin_of_box|>window [[100,200,300,400]], door [[500 600 700 800]]<|end_of_box|>",
    "1. window[[100,200,300,400]]\n2. door[[500,600,700,800]]",
    f"I found <|begin_of_box|>2<|end_of_box|> objects: [{A}, {B}]",
    f"<answer>[{A}, {B}]</answer\nEarlier I had {A}",
    f"```json\n[{A}, {B}]\n```\n```python\nboxes = []\nm = a[[1,2,3,4]]\n```",
    '[{"bounding_box": [[100, 200, 300, 400]], "class": "window"}, '
    '{"box": [(500, 600), (700, 800)], "label": null, "category": "door"}]',
    f'{{"name": "my answer", "about": {{"name": "x"}}, "objects": [{A[:-1]}, "name": "left one"}}, {B}]}}',
    "<|ref|>window<|/ref|><|det|>[[100, 200, 300, 400]]<|/det|>\n<|ref|>door<|/ref|><|det|>[[500,600,700,800]]<|/det|>",
    "window[[100, 200, 300, 400]] door[[500, 600, 700, 800]], and nothing in []",
    f'{{"bbox": null, "objects": [{A}, {B}]}}',
    "Draft " + A + "\n~~~\n[{u'bbox_2d': None, u'box': [100, 200, 300, 400], u'label': u'window'}, " + B + "]\n~~~",
]


@pytest.mark.parametrize("reply", RIGHT, ids=range(len(RIGHT)))
def test_spellings_of_a_right_answer(reply):
    assert set(score(reply, TRUTH).values()) == {1}


@pytest.mark.parametrize(
    "item",
    [
        '{"bbox_2d": [1, 2, true, 4], "label": "x"},',
        '{"bbox_2d": [1, 2, 3, 4, 5], "label": "x"},',
        '{"bbox_2d": [1, 2, 3, Infinity], "label": "x"},',
        '{"bbox_2d": null, "label": "x"},',
        '{"bbox_2d": [], "label": "x"},',
        '{"label": "x"},',
        '{"bbox_2d": [[1, 2, 3], [4]], "name": "x"},',
        '{"bbox_2d": [1100, 2, 1300, 4], "label": "x"},',
        '{"bbox_2d": [1, 2, 3, 4], "label": "x},',
        '{"bbox_2d": [1, 2, 3, 4], "label": "x",',
        '"bbox_2d": [1, 2, 3, 4], "label": "x"},',
    ],
)
def test_a_broken_item_is_dropped_alone(item):
    assert score(f"[{A}, {item} {B}]", TRUTH)["reward"] == pytest.approx(0.95)


def test_a_cut_off_box_is_never_completed():
    for end in range(1, len(B)):
        scores = score(f"[{A}, {B[:end]}", TRUTH)
        assert (scores["format_reward"], scores["bbox_reward"]) == (0.5, 2 / 3), B[:end]
    assert score("<ref>window</ref><box>[[100, 200, 300, 400], [500, 600, 700, 80", TRUTH)["format_reward"] == 0.5


@pytest.mark.parametrize(
    ("reply", "counts"),
    [
        *(
            (reply, True)
            for reply in (
                "[]",
                "[ ]",
                "```json\n[]\n```",
                '{"objects": []}',
                "None here.\n[]",
                "Answer: **[]**",
                "No windows. []",
                "I see none, so it is **[]**.<|im_end|>",
                "<answer>It is []</answer>",
                "<|begin_of_box|>[]<|end_of_box|>",
                f"<answer>[{A}]</answer><answer>[]",
            )
        ),
        *(
            (reply, False)
            for reply in (
                '{"a": [], "b": 1}',
                "- [ ] look",
                "x[]",
                "x = []\ny = 2",
                "I will not say [] here",
                "[1,\n[]\n]",
                "- [ ]",
                "[[]]",
                '[]\n{"bbox_2d": [1, 2',
                '[{"label": "x", "bbox_2d": []}]',
            )
        ),
    ],
)
def test_when_an_empty_list_counts(reply, counts):
    assert set(score(reply, []).values()) == {float(counts)}


def test_a_cut_off_box_without_its_tokens_is_dropped():
    for reply in ("window(100,200),(300,400)door(500,600),(700,8", "window[[100,200,300,400], [500,6"):
        assert score(reply, TRUTH[:1])["reward"] == pytest.approx(0.95)


def test_a_missing_label_matches_no_label():
    scores = score('{"bbox_2d": [1, 1, 9, 9]}', [{"bbox_2d": [1, 1, 9, 9], "label": ""}])
    assert (scores["bbox_reward"], scores["label_reward"]) == (1, 0)


def test_ignored_objects_are_neither_required_nor_punished():
    truth = [TRUTH[0], {"bbox_2d": [0, 0, 400, 1000], "label": "window", "ignore": True}]
    half_inside, mostly_outside = ({"bbox_2d": [300, 0, right, 50], "label": "Window"} for right in (500, 501))
    assert score(A, truth)["reward"] == score(json.dumps([TRUTH[0], half_inside]), truth)["reward"] == 1
    assert score(json.dumps([TRUTH[0], mostly_outside]), truth)["count_reward"] == 0.5
    assert score(f"[{A}, {A}]", truth)["count_reward"] == 0.5
    assert score("[]", truth[1:])["reward"] == 1
    assert score(json.dumps([TRUTH[0], half_inside | {"label": "cat"}]), truth)["count_reward"] == 0.5
    for right, count in ((149, 1), (150, 0.5)):  # an IoU of 0.25 with the required window
        assert (
            score(json.dumps([TRUTH[0], TRUTH[0] | {"bbox_2d": [100, 200, right, 400]}]), truth)["count_reward"]
            == count
        )


def test_a_blind_grid_in_a_crowd_of_another_label_earns_only_its_format():
    truth = [
        {"bbox_2d": [400, 500, 600, 700], "label": "dog"},
        {"bbox_2d": [0, 0, 1000, 1000], "label": "person", "ignore": True},
    ]
    grid = [{"bbox_2d": [x, y, x + 200, y + 200], "label": "dog"} for x in range(0, 801, 10) for y in range(0, 801, 10)]
    assert score(json.dumps(grid), truth)["reward"] == pytest.approx(0.1, abs=0.001)


def test_padding_a_short_list_does_not_pay():
    junk = '{"bbox_2d": [0, 0, 1, 1], "label": "door"}'
    rewards = [score(f"[{A}, {more}]", TRUTH)["reward"] for more in ("", junk, A)]
    assert rewards == pytest.approx([2 / 3, 0.55, 0.55])


@pytest.mark.parametrize("box_format", BOX_FORMATS)
def test_location_tokens_fix_their_own_frame(box_format):
    truth = [{"bbox_2d": [125, 250, 375, 500], "label": "garage door"}, {"bbox_2d": [0, 0, 500, 125], "label": "roof"}]
    options = {"box_format": box_format, "image_size": (64, 32)}
    paligemma = "<loc0256><loc0128><loc0512><loc0384> garage door ; <loc0000><loc0000><loc0128><loc0512> roof<eos>"
    florence = "<s>garage door<loc_125><loc_250><loc_375><loc_500>roof<loc_0><loc_0><loc_500><loc_125></s>"
    assert score(paligemma, truth, **options)["reward"] == score(florence, truth, **options)["reward"] == 1
    assert score(paligemma + " ; <loc0001><loc0002><loc0", truth, **options)["reward"] == pytest.approx(0.95)


def test_the_limit_of_boxes(caplog):
    for separator in (",", " "):
        assert score("[" + separator.join([A] * 10_000) + "]", TRUTH)["label_reward"] == 2 / 10_002
        assert not any(score("[" + separator.join([A] * 10_001) + "]", TRUTH).values())
    assert "10,000 boxes" in caplog.text


@pytest.mark.parametrize(
    ("truth", "options"),
    [
        *(
            ([{"bbox_2d": box, "label": "x"}], {})
            for box in ([1, 1, 1, 2], [2, 2, 1, 1], [1, 2, 3], [0, 0, 1, float("nan")], [0, 0, 9, 1001])
        ),
        ([{"bbox_2d": [1, 1, 2, 2]}], {}),
        ([TRUTH[0] | {"ignore": "false"}], {}),
        (None, {}),
        *(
            ([], options)
            for options in (
                {"box_format": "xywh"},
                {"box_format": "xyxy_pixels"},
                {"iou_weight": -1},
                {"iou_weight": 0, "label_weight": 0},
            )
        ),
    ],
)
def test_bad_truth_and_options_raise(truth, options):
    with pytest.raises(ValueError):
        score("", truth, **options)


corner, side = st.integers(0, 6).map(lambda n: n * 100), st.integers(1, 4).map(lambda n: n * 100)
objects = st.builds(
    lambda x, y, w, h, label: {"bbox_2d": [x, y, x + w, y + h], "label": label},
    corner,
    corner,
    side,
    side,
    st.sampled_from("ab"),
)


@given(st.lists(objects, max_size=8), st.sampled_from(BOX_FORMATS), st.randoms())
def test_a_true_answer_scores_one_in_any_order_and_format(truth, box_format, rng):
    options = {"box_format": box_format, "image_size": (644, 224)}
    assert score(write_answer(rng.sample(truth, len(truth)), options), truth, **options)["reward"] == pytest.approx(1)


@given(st.lists(objects, min_size=1, max_size=4), st.lists(objects, min_size=1, max_size=4))
def test_the_reward_agrees_with_brute_force(predicted, truth):
    def value(one, other):
        (ax1, ay1, ax2, ay2), (bx1, by1, bx2, by2) = one["bbox_2d"], other["bbox_2d"]
        shared = max(0, min(ax2, bx2) - max(ax1, bx1)) * max(0, min(ay2, by2) - max(ay1, by1))
        iou = shared / ((ax2 - ax1) * (ay2 - ay1) + (bx2 - bx1) * (by2 - by1) - shared)
        return 0.7 * iou + 0.3 * (iou >= 0.5 and one["label"] == other["label"])

    fewer, more = sorted((predicted, truth), key=len)
    best = max(sum(map(value, fewer, chosen)) for chosen in permutations(more, len(fewer)))
    assert score(json.dumps(predicted), truth)["reward"] == pytest.approx(
        0.1 + (0.8 + 0.1 * len(fewer) / len(more)) * 2 * best / (len(fewer) + len(more))
    )


@given(
    st.lists(
        st.fixed_dictionaries(
            {"bbox_2d": st.lists(st.floats(-9, 1e9) | st.integers(), min_size=4, max_size=4), "label": st.text()}
        )
    ),
    st.booleans(),
)
def test_the_fast_reader_agrees_with_the_tolerant_one(items, ascii_only):
    text = json.dumps(items, ensure_ascii=ascii_only)
    assert scan(text) == scan_loosely(text)


def test_the_parser_is_an_xml_parser_that_reads_as_score_does():
    import verifiers as vf

    parser = load_environment(source="builtin").parser
    assert isinstance(parser, vf.XMLParser)
    assert json.loads(parser.parse(RIGHT[0]).answer) == json.loads(parser.parse_answer(RIGHT[7])) == TRUTH
