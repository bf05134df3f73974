"""The two models that every environment brings along."""

from PIL import Image

from visgeo.benchmark import LoadedBenchmark
from visgeo.episodes.arguments import with_tools
from visgeo.episodes.calls import Asked, calling
from visgeo.examples import Message
from visgeo.models.base import Model, Request, Task, timed
from visgeo.rollouts import Completion

BLIND = "baseline-blind"
BASELINES = ("baseline", BLIND)


def baseline_reply(name: str, loaded: LoadedBenchmark, text: str, image: Image.Image | None) -> str:
    """The reply of the baseline `name` to a prompt's `text` and `image`, which are all that it sees."""
    if name == BLIND:
        reply = loaded.question.blind_for(text, loaded.blind_reply)
    else:
        reply = loaded.question.baseline(text, image)
    return "</think>" + reply if loaded.config.starts_in_think else reply


def baseline_call(name: str, loaded: LoadedBenchmark, image: Image.Image | None) -> Message | None:
    """The first message of the baseline `name` if it has tools: one call, whose result it then pays no heed to.

    The blind baseline, which gets no `image`, makes none.
    """
    config = with_tools(loaded.config)
    if config is None or name == BLIND or image is None:
        return None
    tool = next(iter(config.offered_tools.values()))
    call = Asked(tool.function, tool.trial_arguments(config.tool_frame, image.size))
    return calling([call], config.tool_style, "</think>" if config.starts_in_think else "")


class Baseline(Model):
    """A model that needs no endpoint: the question's own baseline, or its blind reply."""

    kind = "baseline"

    def reply(self, task: Task, request: Request) -> Completion:
        """Answers from the prompt and its picture. The blind baseline gets no picture."""
        example = request.example
        image = None if self.name == BLIND else example.image
        message = None if request.earlier else baseline_call(self.name, task.loaded, image)
        if message is not None:
            return Completion(text=message["content"], message=message, seconds=0.0)
        return timed(lambda: Completion(text=baseline_reply(self.name, task.loaded, example.question.text, image)))
