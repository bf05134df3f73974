"""Makes TRL's `SFTTrainer` show a vision model the tools of each episode, as a server will later do."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

# The collator renders a whole batch in one call, so each row's tools travel in its first message.
_KEY = "tools_of_the_row"
_READ_TOOLS = "{%- set tools = messages[0]." + _KEY + " or none -%}"


@dataclass(frozen=True)
class _WithTools:
    collate: Callable[[list[dict[str, Any]]], Any]

    def __call__(self, rows: list[dict[str, Any]]) -> Any:
        marked = []
        for row in rows:
            first, *others = row["messages"]
            tools = json.loads(row["tools"] or "null")
            marked.append(row | {"messages": [first | {_KEY: tools}, *others], "tools": None})
        return self.collate(marked)


def show_tools(trainer: Any) -> None:
    """Puts the `tools` column of an export of episodes into the prompts that an `SFTTrainer` trains on.

    TRL 1.20 leaves them out of rows with pictures, and TRL 1.21 refuses a batch whose rows have different tools. Call
    this before `trainer.train()`. The chat template that is saved with the model stays as it was.
    """
    collator = trainer.data_collator
    collator.chat_template = _READ_TOOLS + (collator.chat_template or collator.processor.chat_template)
    trainer.args.remove_unused_columns = False
    trainer.data_collator = _WithTools(collator)
