"""The manual's settings for verl and prime-rl, read by the programs that they are for."""

import os
import re
import sys
import tomllib

import pytest

from tests.support.commands import ROOT, run, visgeo
from tests.support.manual import blocks

pytestmark = pytest.mark.slow

COMPOSE = """
import sys, hydra
with hydra.initialize_config_dir(sys.argv[1], version_base=None):
    config = hydra.compose("ppo_trainer", sys.argv[2:])
print(config.reward.custom_reward_function.path, config.data.max_prompt_length, config.data.max_response_length)
"""


@pytest.mark.parametrize("tools", [[], ["zoom", "fill"]])
def test_verls_own_config_takes_the_settings_of_the_card(tools, verl_site, tmp_path):
    arguments = {"source": "builtin", "size": 1, "difficulty": 1, "tools": tools}
    visgeo("export", "curvebench-hard", "-a", arguments, "--format", "verl", "-o", tmp_path / "out")
    settings = re.findall(r"^    (\S+=\S+)$", (tmp_path / "out/README.md").read_text(), re.M)
    assert any("multi_turn" in setting for setting in settings) == bool(tools)
    environ = os.environ | {"PYTHONPATH": str(verl_site)}
    found = run(sys.executable, "-c", COMPOSE, verl_site / "verl/trainer/config", *settings, env=environ)
    path, prompt_limit, reply_limit = found.stdout.split()
    assert path == "reward.py" and int(prompt_limit) > 2304 and f"data.max_response_length={reply_limit}" in settings


def test_the_taskset_of_the_prime_rl_settings_loads():
    """prime-rl is on no index. It hands this table to verifiers, whose classes read it here."""
    import curvebench_hard

    (settings,) = map(tomllib.loads, blocks(ROOT / "docs/training.md", "toml"))
    (source,) = settings["orchestrator"]["train"]["source"]
    config = curvebench_hard.TasksetConfig(**source["env"]["taskset"])
    first = next(iter(curvebench_hard.Taskset(config).load()))
    assert first.data.name.startswith("train") and config.train_size <= 1000
