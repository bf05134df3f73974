"""One scripted episode, and what it must give under every framework."""

from tests.support import data
from tests.support.commands import figures, visgeo
from tests.support.tool_models import ToolUser, fill, pixels, play, zoom
from visgeo.benchmark import find
from visgeo.runs.reading import find_runs

CURVES = "curvebench-hard"
# A bad call, a zoom on a fill, and one call past the limit.
TURNS = [zoom(0, 0, 500, 500), zoom(9, 9, 1, 1)], [fill((312, 800)), zoom(0, 0, 600, 900, img_idx=2), fill((5, 5))]
RIGHT, WRONG, FAILS = "0", "1", "2"  # how the names of the drawings begin


def described(schemas):
    """What every framework keeps of `schemas`. Inspect, TRL and verl drop the limits on a list's length."""
    tools = {}
    for function in (schema["function"] for schema in schemas):
        properties = function["parameters"]["properties"]
        arguments = {name: (one["type"], one["description"]) for name, one in properties.items()}
        tools[function["name"]] = function["description"], arguments, function["parameters"]["required"]
    return tools


class Script(ToolUser):
    """Answers one drawing wrongly, having given its right answer too early. Its server fails another in turn 2."""

    def __call__(self, messages):
        message, example = super().__call__(messages), self.example_in(messages)
        if not example.id.startswith(RIGHT):
            is_last = message["content"] == example.answer
            message["content"] = "No idea." if is_last else example.answer + message["content"]
        return message

    def respond(self, request):
        messages = request.body["messages"]
        is_first = len(self.after_shots(messages)) == 1
        if self.example_in(messages).id.startswith(FAILS) and not is_first:
            return 400
        response = super().respond(request)
        response["usage"]["prompt_tokens_details"] = {"cached_tokens": 0 if is_first else 8}  # they count too
        if is_first:  # an early turn that is cut off does not make its rollout so
            response["choices"][0]["finish_reason"] = "length"
        return response


class Stage:
    """Users' drawings that are shrunk and marked, with what the bare episode gives the script on each."""

    def __init__(self, folder, style="native", shots=0):
        for name in (RIGHT, WRONG, FAILS):
            data.write(folder / f"{name}.png", data.circles(width=4 + int(name), scale=2))
        self.style = style
        self.arguments = {"source": str(folder), "question": "depth", "max_size": 448, "max_tool_calls": 4}
        self.arguments |= {"tools": ["zoom", "fill"], "tool_style": style}
        if shots:  # they are generated, and must fit in max_size
            self.arguments |= {"shots": shots, "difficulty": 1}
        self.examples = find(CURVES).examples(**self.arguments)
        self.bare = self.model()
        self.calls = {example.id: play(example, self.bare).calls for example in self.examples}
        self.right, self.wrong, self.fails = sorted(self.calls)
        assert [len(set(seen)) for seen in self.bare.seen.values()] == [shots + 4] * 3

    def model(self):
        return Script(self.examples, *TURNS, style=self.style, extra_content={"signature": "x"})

    def check(self, model, rewards):
        """`model` saw the pictures of the bare episode, and earned what it does there."""
        for name, reward in ((self.right, 1), (self.wrong, 0)):
            assert (model.seen[name], rewards[name]) == (self.bare.seen[name], reward)

    def check_run(self, model, server, folder):
        """The server got the schemas, and the run in `folder` has every turn, before and after rescoring."""
        for request in server.requests:
            assert described(request.body.get("tools", ())) == described(self.examples[0].config.native_tools())
        question = model.after_shots(model.conversations[self.right])[0]
        assert self.examples[0].prompt in [part.get("text") for part in question["content"]]
        rescored = folder.with_name("rescored")
        visgeo("rescore", folder, "-o", rescored)
        for saved in find_runs([folder, rescored]):
            rollouts = {line.rollout.id: line.rollout for line in saved.lines()}
            failed = rollouts.pop(self.fails)
            assert (failed.status, len(failed.turns), failed.output_tokens) == ("api_error", 1, 7)
            assert [rollouts[name].status for name in (self.right, self.wrong)] == ["answered", "unreadable"]
            self.check(model, {name: rollout.scores["reward"] for name, rollout in rollouts.items()})
            for name, rollout in rollouts.items():
                assert [turn.cut_off for turn in rollout.turns] == [True, False, False]
                assert (rollout.input_tokens, rollout.output_tokens) == (33, 21) and rollout.completion.seconds > 0
                assert pixels(rollout.image()) == self.bare.seen[name][-4] and rollout.prompt == self.examples[0].prompt
                calls = [call.model_copy(update={"picture": call.image_bytes()}) for call in rollout.calls]
                assert calls == self.calls[name]
        for report in figures(folder, rescored):
            assert report["per_rollout"].items() >= {"tool_calls": 4, "bad_tool_calls": 1}.items()
