"""The two models that every environment brings along."""

from PIL import Image

from visgeo.benchmark import Loaded
from visgeo.models.base import Model, Request, Task, timed
from visgeo.rollouts import Completion

BLIND = "baseline-blind"
BASELINES = ("baseline", BLIND)


def baseline_reply(name: str, loaded: Loaded, text: str, image: Image.Image | None) -> str:
    """The reply of the baseline `name` to a prompt's `text` and `image`, which are all that it sees."""
    reply = loaded.blind_reply if name == BLIND else loaded.benchmark.baseline(text, image)
    return "</think>" + reply if loaded.config.starts_in_think else reply


class Baseline(Model):
    kind = "baseline"

    def reply(self, task: Task, request: Request) -> Completion:
        example = request.example
        image = None if self.name == BLIND else example.image
        return timed(lambda: Completion(text=baseline_reply(self.name, task.loaded, example.question.text, image)))
