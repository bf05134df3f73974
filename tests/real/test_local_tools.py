"""Tools with a checkpoint through `hf:`. It is tiny and untrained, so its words are put in its mouth."""

import pytest

import visgeo as package
from tests.support.tiny_vision_model import save_tiny_vision_model
from tests.support.tool_models import ToolUser, fill, pixels, play, zoom
from visgeo.benchmark import find
from visgeo.episodes.calls import calling

pytestmark = pytest.mark.real

CURVES = "curvebench-hard"
ARGUMENTS = {"source": "builtin", "size": 2, "difficulty": 1, "max_size": 320, "tools": ["zoom", "fill"]}
TURNS = [zoom(0, 0, 500, 500), zoom(9, 9, 1, 1)], [fill((5, 5))]
NO_TOOLS = "{% for m in messages %}{% for p in m.content %}{{ p.text or '<image>' }}{% endfor %}{% endfor %}"


@pytest.fixture
def scripted(monkeypatch):
    """The model runs on each real prompt, but writes the calls of `TURNS` and then the right answer."""
    import torch
    from transformers import LlavaProcessor

    from visgeo.models.local.generation import Generator

    script = ToolUser(find(CURVES).examples(**ARGUMENTS), *TURNS)
    script.prompts, batch = [], []
    process, run = LlavaProcessor.__call__, Generator._run

    def watching(self, images=None, text=None, **options):
        batch[:] = images
        script.prompts += text
        return process(self, images=images, text=text, **options)

    def speaking(self, inputs, **settings):
        run(self, inputs, **settings | {"max_new_tokens": 1})
        texts = []
        for pictures in batch:
            example = script._examples[pixels(pictures[0])]
            script.seen[example.id] = list(map(pixels, pictures))
            turn = len(pictures) - 1
            texts.append(calling(TURNS[turn], "text")["content"] if turn < len(TURNS) else example.answer)
        written = self._tokenizer(texts, padding=True, padding_side="right", return_tensors="pt")["input_ids"]
        return torch.cat([inputs["input_ids"], written], dim=1)

    monkeypatch.setattr(LlavaProcessor, "__call__", watching)
    monkeypatch.setattr(Generator, "_run", speaking)
    return script


@pytest.mark.parametrize(("style", "template"), [("native", {}), ("text", {"template": NO_TOOLS})])
def test_a_checkpoint_gets_the_same_episode(tmp_path, scripted, style, template):
    model = f"hf:{save_tiny_vision_model(tmp_path, **template)}"
    (result,) = package.evaluate(model, CURVES, arguments=ARGUMENTS | {"tool_style": style})
    assert [result.metrics[name].mean for name in ("reward", "tool_calls", "bad_tool_calls")] == [1, 3, 1]
    examples = find(CURVES).examples(**ARGUMENTS)
    bare = ToolUser(examples, *TURNS)
    for example in examples:
        play(example, bare)
    assert scripted.seen == bare.seen
    last = scripted.prompts[-1]
    assert "paint bucket" in last and "got number 1" in last and '"arguments": {"points": [[5, 5]]}' in last


def test_a_template_that_drops_tools_is_refused(tmp_path):
    with pytest.raises(ValueError, match='drops tools.*tool_style="text"'):
        package.evaluate(f"hf:{save_tiny_vision_model(tmp_path, NO_TOOLS)}", CURVES, arguments=ARGUMENTS)


def test_an_episode_that_outgrows_the_context_is_an_error_of_its_rollout(tmp_path, scripted):
    with pytest.raises(ValueError, match="no scored rollout.*outgrown"):
        package.evaluate(f"hf:{save_tiny_vision_model(tmp_path, context=2700)}", CURVES, arguments=ARGUMENTS)
