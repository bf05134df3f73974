"""Runs that crowd a page: ten entries, long names, and a picture full of wrong labels."""

from tests.support.saved_runs import API_ERROR, save_run, true_reply
from tests.support.scripted import MAP, map_reply

TWINS = [f"Qwen/Qwen2.5-VL-{size}-Instruct-grpo-curves-lora-merged" for size in ("7B", "3B")]
MODELS = [*TWINS, "hf:/home/someone/experiments/curves_second_attempt/0123456789abcdef0123456789abcdef"]
ENTRIES = [
    (MAP, {"size": 648, "resolution": 10, "evaluate_on": "all"}),
    *(("object-detection-vl", {"size": 2, "difficulty": level}) for level in (5, 4, 3, 2, 1)),
    *(("curvebench-hard", {"size": 2, "difficulty": level}) for level in (1, 2, 3, 4)),
]


def crowded_runs(folder, with_image=True):
    """Only the first model's runs hold pictures. It calls every window a door in the first picture of each."""

    def answer(example, index, _):
        if example.environment == MAP:
            return map_reply(example, index % 5 >= number)
        if (number, index) == (2, 1):
            return API_ERROR
        return true_reply(example).replace("window", "door" if index == number else "window")

    for number, model in enumerate(MODELS):
        for place, (environment, arguments) in enumerate(ENTRIES):
            has_images = with_image and number == 0
            save_run(folder / f"{number}/{place}", environment, arguments, answer, model, with_image=has_images)
    return folder
