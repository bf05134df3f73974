"""One GRPO step under torchrun, in which one process has a picture that it gets right, and the other only text."""

import sys

from trl import GRPOConfig, GRPOTrainer

from tests.real.test_mix import ON_A_CPU, QUIETLY
from visgeo.adapters import trl


def reward(completions, **columns):
    replies = [
        truth if entry == "count" else "?" for entry, truth in zip(columns["entry"], columns["truth"], strict=True)
    ]
    return trl.reward(completions=replies, **columns)


model, suite, output = sys.argv[1:]
rows = trl.dataset(suite)
rows = rows.select([number for number, entry in enumerate(rows["entry"]) if entry != "depth"])
sizes = {"per_device_train_batch_size": 2, "num_generations": 2, "max_completion_length": 4}
in_processes = {"ddp_backend": "gloo", "log_multimodal": False, "ddp_find_unused_parameters": True}
config = GRPOConfig(output, max_steps=1, **in_processes, **sizes, **ON_A_CPU, **QUIETLY)
trainer = GRPOTrainer(model, reward, config, rows)
trainer.train()
trainer.save_state()
