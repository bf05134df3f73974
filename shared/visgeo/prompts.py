"""The arguments that replace an environment's question with the user's own."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self

from pydantic import Field, model_validator

from visgeo.config import Config, Role
from visgeo.errors import suggestion
from visgeo.files import read_text

# Any other dollar sign is plain text, as in LaTeX.
_FIELD = re.compile(r"\$(\$?)\{([^{}\n]*)\}")


class PromptConfig(Config):
    """An environment that takes these gives each `Question` its `fields`."""

    PROMPT_FIELDS: ClassVar[tuple[str, ...]] = ()
    NEEDED_FIELDS: ClassVar[tuple[tuple[str, ...], ...]] = ((),)  # a prompt must hold all of one of these sets

    prompt: str | None = Field(None, min_length=1, description="Replaces the question; ${name} stands for what varies")
    prompt_file: str | None = Field(None, description="A text file that holds the prompt")
    image_first: Annotated[bool, Role.NOT_IN_ROWS] = Field(True, description="false puts the text before the image")

    @model_validator(mode="before")
    @classmethod
    def _read_prompt_file(cls, given: dict[str, Any]) -> dict[str, Any]:
        """The text takes the file's place, so that a run records what was asked."""
        if not isinstance(given.get("prompt_file"), str):
            return given
        if given.get("prompt") is not None:
            raise ValueError("prompt and prompt_file both replace the question. Give only one.")
        text = read_text(Path(given["prompt_file"]).expanduser()).rstrip("\n")
        if not text.strip():
            raise ValueError(f"{given['prompt_file']} is empty. Write the prompt in it.")
        return {name: value for name, value in given.items() if name != "prompt_file"} | {"prompt": text}

    @model_validator(mode="after")
    def _check_fields(self) -> Self:
        if self.prompt is None:
            return self
        used = [name for escaped, name in _FIELD.findall(self.prompt) if not escaped]
        for name in used:
            if name not in self.PROMPT_FIELDS:
                known = suggestion(name, self.PROMPT_FIELDS) if self.PROMPT_FIELDS else "This environment has none."
                raise ValueError(f"The prompt has an unknown field ${{{name}}}. {known} $${{…}} is plain text.")
        if not any(set(needed) <= set(used) for needed in self.NEEDED_FIELDS):
            choices = ", or ".join(" and ".join(f"${{{name}}}" for name in needed) for needed in self.NEEDED_FIELDS)
            raise ValueError(f"The prompt does not tell the model what is asked. Add {choices}.")
        return self

    def own_question(self, fields: Mapping[str, object]) -> str:
        """`prompt`, with the value in `fields` for each of its own."""
        return _FIELD.sub(lambda found: found[0][1:] if found[1] else str(fields[found[2]]), self.prompt or "")
