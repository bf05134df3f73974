"""The costliest replies, at any length."""

_REPEATED = (
    *("{", "[", "(", "<", "\\", '"', " ", "\n", "0", "7", "#", "`", "[]", "[ ", "<|", "```", "1 ", "a[[1"),
    *("<answer>", "<answer>[", "<answer>x", "<think>", "</think>", "\\boxed{", "\\boxed ", "\\boxed{}", "\\text"),
    *('{"a":', '{"a":[', '{"', "{'a\"", '{"bbox_2d":[', '{"label":"x"}', '"box":[1', "{a:1,", "<box>", "<ref>", "a(1,"),
    '<answer>{"box":[0,0,0,0]}',
    *("[THINK]", "<|channel|>final", "<|begin_of_box|>", "<loc0001>", "<loc_1>x", "<|det|>", "<answer>1 x", "[]x"),
)


def replies(length):
    """By name. Each is about `length` characters."""
    found = {repr(unit): unit * (length // len(unit)) for unit in _REPEATED}
    for opening in ("<answer>", "\\boxed{", '{"a":', '{"bbox_2d":[', "<box>", "<box>(1,2)"):
        for unit in (" ", "0", "-", "1,", "{", "["):
            found[f"{opening!r}, then {unit!r}"] = opening + unit * ((length - 20) // len(unit)) + "}"
    for unit in ("(a)", "()", "( ", "1. ", "\\a", "&a", "0 ", "\n"):
        found[f"an edge, then {unit!r}"] = "<answer>1 0" + unit * ((length - 20) // len(unit)) + "x"
    found["deep nesting"] = "[" * (length // 2) + "]" * (length // 2)
    found["5,000-digit numbers"] = "<answer>" + f"{'7' * 5000} {'8' * 5000}\n" * (length // 10_010)
    found["5,000-digit corners"] = f'{{"bbox_2d":[1,2,3,{"7" * 5000}],"label":"x"}},' * (length // 5040)
    return found


TRUTHS = {
    "curvebench-hard": [[0, 1], [0, 2]],
    "blind-cartographer": 1,
    "object-detection-vl": [{"bbox_2d": [10, 10, 50, 50], "label": "window"}],
}

_REPEATED_FOR_OTHER_QUESTIONS = (
    *("<point ", '<point x="', "<point a=1 ", '<point x="9" y="9">', '<points coords="', "<point a='\"", "</point"),
    *('{"point":[', '{"point":[1,1]}', '"point":[1', '<answer>{"point":[1e999,0]}', "<answer>point", "point"),
    *("one ", "no ", "1,000", "a-", "*", "\\color{", "```a", "<br ", "&nbsp;", ")", "\\boxed{1"),
)


def replies_to_other_questions(length):
    """By name: `replies`, and those that aim at the readers of points and of short answers."""
    by_name = replies(length) | {repr(unit): unit * (length // len(unit)) for unit in _REPEATED_FOR_OTHER_QUESTIONS}
    for opening in ("<point", "<point x=", '<point x="', '<points coords="', '<point x="9" y="9">', "<answer>7 "):
        for unit in (" ", "7", "a", "1 ", ";", ' x="1"', "a-"):
            by_name[f"{opening!r}, then {unit!r}"] = opening + unit * ((length - 40) // len(unit)) + '">'
    by_name["one box full of points"] = '{"point":[20,20],"label":"window"}'.ljust(200) * (length // 200)
    coords = "1 20 20 " * (length // 250)
    by_name["one long label for many points"] = f'<points alt=" {"É" * (length - length // 20)}" coords="1 {coords}">'
    lines = range(length // 200)
    by_name["every parent for one child"] = "<answer>" + "".join(f"3 {line}".ljust(199) + "\n" for line in lines)
    by_name["ever new children"] = "<answer>" + "".join(f"{line} 0".ljust(199) + "\n" for line in lines)
    return by_name


# For each reader of another question's replies: its environment, a truth and the score options.
OTHER_QUESTIONS = {
    "points": ("object-detection-vl", TRUTHS["object-detection-vl"], {"question": "points", "labels": ["window"]}),
    "a number": ("object-detection-vl", 3, {"question": "count"}),
    "parents": ("curvebench-hard", [[0, 3], [3, 1], [1, 2]], {"question": "parents"}),
    "yes or no": ("curvebench-hard", 1, {"question": "same_region"}),
}
