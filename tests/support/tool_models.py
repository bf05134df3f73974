"""A model that makes the tool calls that a test scripts, under any framework, and remembers what it was shown."""

import hashlib
import json

from tests.support.server import completion
from visgeo.answers import content_text
from visgeo.episodes import Episode
from visgeo.episodes.calls import Asked, calling
from visgeo.images import from_data_url


def zoom(*box, **more):
    return Asked("image_zoom_in_tool", {"bbox_2d": list(box), **more})


def fill(*points):
    return Asked("fill_regions", {"points": [list(point) for point in points]})


def zoom_on_an_object(example, style):
    """A message whose only call holds a right box of `example` with its label, and so looks like an answer."""
    first = json.loads(example.answer.removeprefix("<answer>").removesuffix("</answer>"))[0]
    return calling([Asked("image_zoom_in_tool", first)], style)


def pictures_in(messages):
    """Every picture of a conversation in OpenAI's format, in order."""
    contents = [message["content"] for message in messages if isinstance(message.get("content"), list)]
    return [from_data_url(part["image_url"]["url"]) for parts in contents for part in parts if "image_url" in part]


def pixels(image):
    """Names a picture by its pixels, however it was encoded."""
    return hashlib.sha256(repr(image.size).encode() + image.convert("RGB").tobytes()).hexdigest()[:16]


class ToolUser:
    """Makes the calls of each of `turns`, and then gives the right answer to whichever of `examples` it was asked.

    It is a function for `evaluate`, and `respond` serves it through `tests.support.server.serve`. `extras` go into
    each message that makes calls. For each example's id, `seen` holds the `pixels` of the pictures in the last
    conversation, and `conversations` that conversation.
    """

    def __init__(self, examples, *turns, style="native", **extras):
        self._examples = {pixels(example.image): example for example in examples}
        self._shots = len(examples[0].shots)
        self.turns, self.style, self.extras = turns, style, extras
        self.seen, self.conversations = {}, {}

    def after_shots(self, messages):
        return messages[2 * self._shots :]

    def example_in(self, messages):
        return self._examples[pixels(pictures_in(messages)[self._shots])]

    def __call__(self, messages):
        example = self.example_in(messages)
        self.seen[example.id] = [pixels(picture) for picture in pictures_in(messages)]
        self.conversations[example.id] = messages
        turn = sum(message["role"] == "assistant" for message in messages) - self._shots
        if turn >= len(self.turns):
            return {"role": "assistant", "content": example.answer}
        before = sum(map(len, self.turns[:turn]))
        return calling(self.turns[turn], self.style, "Let me look.", before + 1) | json.loads(json.dumps(self.extras))

    def respond(self, request):
        message = self(request.body["messages"])
        more = {name: value for name, value in message.items() if name not in ("role", "content")}
        return completion(content_text(message["content"]), "tool_calls" if "tool_calls" in more else "stop", **more)


def play(example, model):
    """The finished episode of `model` on `example`, with no runner or framework around it."""
    episode = Episode.of(example)
    while not episode.is_over:
        episode.advance(model(episode.messages))
    return episode
