"""Says which data a source holds."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Origin:
    """Says which data this is. Under one origin, an id always means the same question."""

    source: str  # "hub", "builtin" or "local"
    dataset: str
    revision: str  # a hub commit, a generator's version or a hash of the files
    variant: dict[str, Any] = field(default_factory=dict)  # arguments that change the questions
    licence: str = "unknown"
