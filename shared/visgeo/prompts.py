"""The arguments that replace an environment's question with the user's own."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self

from pydantic import Field, model_validator

from visgeo.config import Config, QuestionConfig, Role
from visgeo.errors import VisgeoError, suggestion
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
        """Any other question has fields of its own, against which the prompt is checked when it is loaded."""
        if not isinstance(self, QuestionConfig) or self.asks_default_question:
            self.check_prompt(self.PROMPT_FIELDS, self.NEEDED_FIELDS)
        return self

    def check_prompt(self, fields: Sequence[str], needed_sets: Sequence[Sequence[str]]) -> None:
        """Raises unless `prompt` uses only these `fields`, and all those of one of the `needed_sets`."""
        if self.prompt is None:
            return
        used = [name for escaped, name in _FIELD.findall(self.prompt) if not escaped]
        for name in used:
            if name not in fields:
                known = suggestion(name, fields) if fields else "This question has none."
                raise VisgeoError(f"The prompt has an unknown field ${{{name}}}. {known} $${{…}} is plain text.")
        choices = []
        for needed in needed_sets:
            if set(needed) <= set(used):
                return
            choices.append(" and ".join(f"${{{name}}}" for name in needed))
        raise VisgeoError(f"The prompt does not tell the model what is asked. Add {', or '.join(choices)}.")

    def own_question(self, fields: Mapping[str, object]) -> str:
        """`prompt`, with the value in `fields` for each of its own."""
        return _FIELD.sub(lambda field: field[0][1:] if field[1] else str(fields[field[2]]), self.prompt or "")
