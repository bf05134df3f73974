"""TRL's trainers take real steps on episodes, with a tiny untrained Qwen3-VL. Its words are put in its mouth."""

import json
import math
import re
import shlex

import pytest
from datasets import load_dataset

from tests.real.test_mix import ON_A_CPU, QUIETLY, steps_of
from tests.support.commands import ROOT, visgeo
from tests.support.manual import blocks
from tests.support.mixes import ENTRIES, exported, suite_file
from tests.support.one_episode import CURVES, TURNS, Stage, described
from tests.support.tiny_vision_model import save_tiny_qwen
from tests.support.tool_models import pixels, zoom
from visgeo.adapters import trl
from visgeo.adapters.trl_sft import show_tools
from visgeo.episodes.calls import calling

pytestmark = pytest.mark.real

PAGE = ROOT / "docs/tools.md"
SMALL = ENTRIES["count"][1] | {"train_size": 2, "tools": ["zoom", "fill"]}
TOOLS_OF_ENTRY = {"count": {"tools": ["zoom", "fill"]}, "depth": {"tools": ["zoom"]}, "land": {}}
MIX = {name: (kind, own | TOOLS_OF_ENTRY[name] | {"train_size": 1}) for name, (kind, own) in ENTRIES.items()}


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return str(save_tiny_qwen(tmp_path_factory.mktemp("model")))


def export(folder, arguments, export_format, subset="train"):
    arguments = arguments | {"subset": subset}
    visgeo("export", CURVES, "-a", arguments, "--format", export_format, "-j", 1, "-o", folder)
    return load_dataset(str(folder), split=subset)


def grpo_steps(model, rows, speak, folder, rows_in_a_step):
    """The model runs on each real prompt, but writes what `speak` makes of its text, its pictures and its place."""
    from trl import GRPOConfig, GRPOTrainer

    class Scripted(GRPOTrainer):
        def _generate_single_turn(self, prompt_ids, images, *more, **options):
            _, *rest = super()._generate_single_turn(prompt_ids, images, *more, **options)
            tokenizer, written = self.processing_class.tokenizer, []
            for place, prompt in enumerate(tokenizer.batch_decode(prompt_ids)):
                text = speak(prompt, images and images[place], place)
                written.append(tokenizer.encode(text + tokenizer.eos_token))
            return written, *rest

    sizes = {"per_device_train_batch_size": 2 * rows_in_a_step, "num_generations": 2, "max_completion_length": 2048}
    config = GRPOConfig(
        folder, num_train_epochs=1, generation_kwargs={"max_new_tokens": 1}, **sizes, **ON_A_CPU, **QUIETLY
    )
    return steps_of(Scripted(model, trl.reward, config, rows, environment_factory=trl.environment_factory(rows)))


def turn_of(prompt):
    return prompt.count("<|im_start|>assistant") - 1


@pytest.mark.parametrize("is_exported", [False, True], ids=["lazy", "exported"])
def test_under_grpo_the_script_gets_the_same_pictures_and_score(model, is_exported, tmp_path):
    stage, seen, prompts = Stage(tmp_path / "drawings"), {}, {}
    examples = {pixels(example.image): example for example in stage.examples}

    def speak(prompt, pictures, place):
        """Of each group, one rollout ends with the right answer, and the other gave it too early."""
        example, turn = examples[pixels(pictures[0])], turn_of(prompt)
        seen[example.id], prompts[example.id] = list(map(pixels, pictures)), prompt
        if turn < len(TURNS):
            return calling(TURNS[turn], "text", example.answer if place else "Let me look.")["content"]
        return "No idea." if place else example.answer

    rows = trl.dataset(CURVES, "eval", **stage.arguments)
    if is_exported:
        rows = export(tmp_path / "rows", stage.arguments, "trl", "eval")
    steps = grpo_steps(model, rows, speak, tmp_path / "grpo", rows_in_a_step=1)
    assert seen == stage.bare.seen
    assert [(step["reward"], step["tool_calls"], step["bad_tool_calls"]) for step in steps] == [(0.5, 4, 1)] * 3
    assert all(0 < step["grad_norm"] < math.inf for step in steps)
    for name, prompt in prompts.items():
        assert all(call.text in prompt for call in stage.calls[name])
        schemas = re.search(r"<tools>\n(.*)\n</tools>", prompt, re.S)[1].splitlines()
        assert described(map(json.loads, schemas)) == described(stage.examples[0].tools)


@pytest.mark.parametrize("rows_in_a_step", [1, 3], ids=["in turn", "at once"])
def test_grpo_steps_on_a_mix_in_which_each_row_has_its_own_tools(model, rows_in_a_step, tmp_path):
    offered = set()

    def speak(prompt, pictures, place):
        """Only every other rollout calls, so that those of a batch differ in their pictures."""
        names = tuple(name for name in ("fill_regions", "image_zoom_in_tool") if f'"name": "{name}", "desc' in prompt)
        offered.add(names)
        if names and place % 2 and not turn_of(prompt):
            return calling([zoom(0, 0, 500, 500)], "text")["content"]
        return "No idea."

    rows = load_dataset(str(exported(suite_file(tmp_path, MIX), tmp_path / "rows", "trl")), split="train")
    steps = grpo_steps(model, rows, speak, tmp_path / "grpo", rows_in_a_step)
    assert offered == {("fill_regions", "image_zoom_in_tool"), ("image_zoom_in_tool",), ()}
    assert len(steps) == 3 // rows_in_a_step
    assert {step["tool_calls"] for step in steps if "tool_calls" in step} == {0.5}


def sft_trainer(model, rows, folder):
    from trl import SFTConfig, SFTTrainer

    settings = {"max_length": None, "assistant_only_loss": True, "per_device_train_batch_size": len(rows)}
    return SFTTrainer(model, SFTConfig(folder, max_steps=1, **settings, **ON_A_CPU, **QUIETLY), train_dataset=rows)


def texts_of_a_batch(trainer):
    """For each row, all its text, and the part of it that has a loss."""
    batch, decode = next(iter(trainer.get_train_dataloader())), trainer.processing_class.decode
    pairs = zip(batch["input_ids"], batch["labels"], strict=True)
    return [(decode(tokens), decode(labels[labels >= 0])) for tokens, labels in pairs]


@pytest.mark.parametrize("style", ["native", "text"])
def test_sft_takes_episodes_as_they_are_and_learns_only_the_models_turns(model, style, tmp_path):
    rows = export(tmp_path / "rows", SMALL | {"tool_style": style}, "sft")
    trainer = sft_trainer(model, rows, tmp_path / "sft")
    for text, learned in texts_of_a_batch(trainer):
        assert text.count("<|vision_start|>") > 1 and "got number 1" in text
        assert '{"name": "fill_regions", "arguments": {"points": [[' in learned and "<answer>" in learned
        assert "got number" not in learned and "<|image_pad|>" not in learned
    (step,) = steps_of(trainer)
    assert 0 < step["loss"] < math.inf and step["grad_norm"] > 0


def test_show_tools_gives_each_row_of_a_mix_its_own(model, tmp_path):
    rows = load_dataset(str(exported(suite_file(tmp_path, MIX), tmp_path / "rows", "sft")), split="train")
    trainer = sft_trainer(model, rows, tmp_path / "sft")
    template = trainer.processing_class.chat_template
    show_tools(trainer)
    shown = [("Zoom in on a box" in text, "paint bucket" in text) for text, _ in texts_of_a_batch(trainer)]
    assert sorted(shown) == [(False, False), (True, False), (True, True)]
    (step,) = steps_of(trainer)
    assert step["grad_norm"] > 0 and trainer.processing_class.chat_template == template


def test_the_programs_of_the_manual(model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (command,) = [line for line in "".join(blocks(PAGE, "sh")).splitlines() if "--format sft" in line]
    visgeo(*shlex.split(command)[3:])
    programs = [program for program in blocks(PAGE, "python") if "from trl import" in program]
    assert len(programs) == 2
    for program in programs:
        names = {}
        exec(program.replace("Qwen/Qwen3-VL-2B-Instruct", model), names)
        assert names["trainer"].state.global_step == 1
