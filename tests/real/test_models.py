"""Real models, served and trained on a CPU. They are too small to be any good: this tests the plumbing."""

import json
import math

import pytest

from tests.support.commands import ROOT, figures, saved_rows, vf_eval, visgeo
from tests.support.manual import blocks
from tests.support.server import serve
from visgeo.adapters import trl

pytestmark = pytest.mark.real

TEXT_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
VISION_MODEL = "HuggingFaceTB/SmolVLM-256M-Instruct"
# SmolLM2 boxes its answer only after examples, so this system prompt holds four turns in its chat template.
MAP_ARGUMENTS = json.loads((ROOT / "tests/real/smollm2_map.json").read_text(encoding="utf-8"))
ENTRY = "visgeo/blind-cartographer"


def served(name):
    from tests.real.serve import Model

    return serve(Model(name).respond)


def test_a_text_model_draws_its_map(tmp_path):
    with served(TEXT_MODEL) as server:
        folder = vf_eval(
            "blind-cartographer", tmp_path, MAP_ARGUMENTS, "-t", "8", model=TEXT_MODEL, url=server.url, n=24
        )
    answered = [row for row in saved_rows(folder) if row["format_reward"]]
    assert answered
    for row in answered:
        said_land = (row["reward"] == 1) == (row["answer"] == "1")
        assert 0 < row["info"]["p_land"] < 1 and (row["info"]["p_land"] > 0.5) == said_land
    assert figures(folder)[0]["probabilities"]["rollouts_with_p_land"] == len(answered)
    print(visgeo("report", folder, "-o", tmp_path / "report.html"))


def test_a_vision_model_answers_both_image_environments(tmp_path):
    with served(VISION_MODEL) as server:
        for name in ("curvebench-hard", "object-detection-vl"):
            folder = vf_eval(
                name, tmp_path / name, {"source": "builtin"}, "-t", "24", model=VISION_MODEL, url=server.url, n=2
            )
            rows = saved_rows(folder)
            assert len(rows) == 2 and all(row["error"] is None and row["completion"][0]["content"] for row in rows)
    print(visgeo("report", tmp_path, "-o", tmp_path / "report.html"))


def train(model, rows, folder, steps, generations, **more):
    """Returns the trainer's log of each step, and whether the weights moved."""
    from trl import GRPOConfig, GRPOTrainer

    config = GRPOConfig(
        output_dir=str(folder),
        use_cpu=True,
        bf16=False,
        max_steps=steps,
        per_device_train_batch_size=generations,
        num_generations=generations,
        max_completion_length=8,
        learning_rate=1e-5,
        logging_steps=1,
        gradient_checkpointing=False,
        save_strategy="no",
        report_to="none",
        model_init_kwargs={"dtype": "float32"},
    )
    trainer = GRPOTrainer(model=model, reward_funcs=trl.reward, args=config, train_dataset=rows, **more)
    weights = trainer.model.get_output_embeddings().weight
    before = weights.detach().clone()
    trainer.train()
    return [entry for entry in trainer.state.log_history if "reward" in entry], not before.equal(weights)


def test_grpo_steps_on_the_cartographer(tmp_path):
    rows = trl.dataset(
        "blind-cartographer", source="builtin", balance=True, system_prompt=MAP_ARGUMENTS["system_prompt"]
    )
    log, moved = train(TEXT_MODEL, rows, tmp_path, steps=3, generations=4)
    assert len(log) == 3 and moved and any(step["reward_std"] > 0 for step in log)


def test_a_grpo_step_on_an_image_environment(tmp_path):
    from transformers import AutoProcessor

    from tests.real.serve import SMALL_IMAGES

    rows = trl.dataset("object-detection-vl", source="builtin", difficulty=1)
    processor = AutoProcessor.from_pretrained(VISION_MODEL, padding_side="left", **SMALL_IMAGES)
    (step,), _ = train(VISION_MODEL, rows, tmp_path, steps=1, generations=2, processing_class=processor)
    assert 0 <= step["reward"] <= 1 and math.isfinite(step["loss"]) and step["completions/mean_length"] > 0


def test_the_manuals_trl_recipe(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (recipe,) = [block for block in blocks(ROOT / "docs/training.md", "python") if "GRPOTrainer" in block]
    exec(recipe, recipe_names := {})
    assert list(tmp_path.glob("grpo/checkpoint-1/*.safetensors"))
    (logged,) = [one for one in recipe_names["trainer"].state.log_history if one["step"] == 1 and ENTRY in one]
    report = json.loads(visgeo("report", tmp_path / "grpo/visgeo", "--json"))
    (chart,) = [chart for chart in report["charts"] if chart["kind"] == "checkpoints"]
    (points,) = chart["series"].values()
    assert [point["x"] for point in points] == [0, 1] and points[1]["mean"] == logged[ENTRY]
