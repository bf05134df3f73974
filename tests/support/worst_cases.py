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
