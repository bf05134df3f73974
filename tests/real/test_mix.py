"""TRL's trainers take real steps on a mix of pictures and text, as it is."""

import json
import math
import os
import sys

import pytest
from datasets import load_dataset

from tests.real.test_models import VISION_MODEL
from tests.support.commands import ROOT, run
from tests.support.mixes import ENTRIES, exported, suite_file
from tests.support.tiny_vision_model import save_tiny_vision_model
from visgeo.adapters import trl

pytestmark = pytest.mark.real

ON_A_CPU = {"use_cpu": True, "bf16": False, "gradient_checkpointing": False, "model_init_kwargs": {"dtype": "float32"}}
QUIETLY = {"logging_steps": 1, "save_strategy": "no", "report_to": "none"}
ONE_ROW_EACH = {
    name: (environment, arguments | {"train_size": 1, "prompt": "What is it?" if name != "land" else "${coordinates}"})
    for name, (environment, arguments) in ENTRIES.items()
}


@pytest.fixture(params=["llava", "smolvlm"])
def model_and_processor(request, tmp_path):
    """Llava stacks the pictures of a batch, and SmolVLM pads those of each row."""
    from transformers import AutoProcessor

    if request.param == "llava":
        model, settings = str(save_tiny_vision_model(tmp_path / "model")), {}
    else:
        side = {"longest_edge": 256}
        model, settings = VISION_MODEL, {"size": side, "max_image_size": side, "do_image_splitting": False}
    processor = AutoProcessor.from_pretrained(model, padding_side="left", **settings)
    processor.image_seq_len = 16
    return model, processor


def rows(tmp_path, export_format):
    suite = suite_file(tmp_path, ONE_ROW_EACH)
    if export_format is None:
        return trl.dataset(suite)
    return load_dataset(str(exported(suite, tmp_path / "rows", export_format)), split="train")


def steps_of(trainer):
    trainer.train()
    return [step for step in trainer.state.log_history if "loss" in step]


@pytest.mark.parametrize("batch", [1, 3], ids=["pictures and text in turn", "both in one batch"])
def test_sft_steps_on_a_mix(model_and_processor, batch, tmp_path):
    from trl import SFTConfig, SFTTrainer

    model, processor = model_and_processor
    config = SFTConfig(tmp_path / "sft", num_train_epochs=1, per_device_train_batch_size=batch, **ON_A_CPU, **QUIETLY)
    steps = steps_of(SFTTrainer(model, config, train_dataset=rows(tmp_path, "sft"), processing_class=processor))
    assert len(steps) == 3 // batch
    assert all(0 < step["loss"] < math.inf and step["grad_norm"] > 0 for step in steps)


@pytest.mark.parametrize(
    ("export_format", "batch"), [("trl", 3), (None, 1)], ids=["exported, at once", "lazy, in turn"]
)
def test_grpo_steps_on_a_mix_and_logs_each_entry(model_and_processor, export_format, batch, tmp_path):
    from trl import GRPOConfig, GRPOTrainer

    def by_turns(completions, **_):
        """No small model earns our reward, and a gradient needs rewards that differ."""
        return [float(number % 2) for number in range(len(completions))]

    model, processor = model_and_processor
    sizes = {"per_device_train_batch_size": 2 * batch, "num_generations": 2, "max_completion_length": 4}
    config = GRPOConfig(tmp_path / "grpo", num_train_epochs=1, **sizes, **ON_A_CPU, **QUIETLY)
    train_rows = rows(tmp_path, export_format)
    steps = steps_of(GRPOTrainer(model, [trl.reward, by_turns], config, train_rows, processing_class=processor))
    assert len(steps) == 3 // batch and all(0 <= step["grad_norm"] < math.inf for step in steps)
    assert any(step["grad_norm"] > 0 for step in steps)
    for name in ENTRIES:
        (earned,) = [step[f"rewards/{name}/mean"] for step in steps if f"rewards/{name}/mean" in step]
        assert 0 <= earned <= 1


def test_two_processes_that_meet_different_entries_log_each_rightly(tmp_path):
    model, suite = save_tiny_vision_model(tmp_path / "model"), suite_file(tmp_path, ONE_ROW_EACH)
    launch = "-m", "torch.distributed.run", "--nproc-per-node", 2
    on_loopback = "--rdzv-backend", "c10d", "--rdzv-endpoint", "127.0.0.1:0", "--local-addr", "127.0.0.1"
    program = "-m", "tests.real.grpo_in_processes", model, suite, tmp_path / "grpo"
    run(sys.executable, *launch, *on_loopback, *program, cwd=ROOT, env=os.environ | {"GLOO_SOCKET_IFNAME": "lo"})
    (step, _) = json.loads((tmp_path / "grpo/trainer_state.json").read_text())["log_history"]
    assert (step["rewards/count/mean"], step["rewards/land/mean"]) == (1, 0)
