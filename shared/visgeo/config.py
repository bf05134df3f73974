"""The arguments that every environment takes."""

import inspect
import os
import re
from collections.abc import Mapping
from enum import Enum
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator

from visgeo.errors import Problems, VisgeoError, brief, suggestion
from visgeo.sampling import digest, seeded

GENERATED_TRAIN_SIZE = 10_000
LEVELS = range(1, 6)

Levels = int | list[int] | dict[str, float]  # one level, a range, or a weight for each level


class Role(Enum):
    """What an argument does. Declare it on the field, as in `Annotated[bool, Role.SCORE]`."""

    SOURCE = "says where the data is"
    SELECTS = "chooses which examples are evaluated"
    LIMITS_TRAIN = "cuts or skews the train set, so the blind baseline is fitted without it"
    SCORE = "is passed on to score()"
    REWARD = "changes what a reward means, so runs that differ in it can't be compared"
    HELPS = "gives the model help, so a gate holds a run only to a reference that had the same"
    NOT_IN_ROWS = "is not fixed in the rows of an export"
    PROBABILITIES = "is the switch that asks for log-probabilities"


# Each role that can also be declared as a list of names, under this class attribute.
_ROLE_LISTS = {Role.SCORE: "SCORE_OPTIONS", Role.REWARD: "REWARD_OPTIONS", Role.LIMITS_TRAIN: "TRAIN_LIMITS"}


class Config(BaseModel):
    """The arguments of an environment. A subclass adds its own as fields."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    # These are filled in from the fields' roles. A subclass may also set them itself.
    SCORE_OPTIONS: ClassVar[tuple[str, ...]] = ()
    REWARD_OPTIONS: ClassVar[tuple[str, ...]] = ()
    TRAIN_LIMITS: ClassVar[tuple[str, ...]] = ()
    _ROLES: ClassVar[dict[Role, tuple[str, ...]]] = {}
    LEVEL_ARGUMENT: ClassVar[str] = "difficulty"  # chooses the levels that examples give as their fact `difficulty`
    TASK_ARGUMENTS: ClassVar[tuple[str, ...]] = ("question",)  # tables name these whenever they are not the default

    source: Annotated[str, Role.SOURCE, Role.NOT_IN_ROWS] = Field(
        "auto", min_length=1, description='"auto", "hub", "builtin" or a path'
    )
    dataset_repo_id: Annotated[str | None, Role.SOURCE] = Field(None, description="Hub dataset to load")
    dataset_config: Annotated[str | None, Role.SOURCE] = Field(None, description="Config of a dataset that has several")
    revision: Annotated[str | None, Role.SOURCE] = Field(None, description="Branch, tag or commit of the hub dataset")
    size: Annotated[int | None, Role.LIMITS_TRAIN, Role.NOT_IN_ROWS] = Field(
        None, ge=1, description="At most this many examples"
    )
    train_size: Annotated[int | None, Role.LIMITS_TRAIN, Role.NOT_IN_ROWS] = Field(
        None, ge=0, description="Train examples, in place of `size`; a generator makes 10,000 by default"
    )
    seed: Annotated[int, Role.SELECTS] = Field(0, description="Seeds generators, splits and order")
    subset: Annotated[Literal["eval", "train"], Role.NOT_IN_ROWS] = Field(
        "eval", description='Which examples a run asks: "eval" or "train"'
    )
    ids: Annotated[list[str] | None, Role.SELECTS, Role.LIMITS_TRAIN, Role.NOT_IN_ROWS] = Field(
        None, min_length=1, description="Ask only the examples of the subset that have these ids"
    )
    system_prompt: Annotated[str | None, Role.NOT_IN_ROWS] = Field(None, description="System message to send first")
    starts_in_think: Annotated[bool, Role.SCORE, Role.NOT_IN_ROWS] = Field(
        False, description="The chat template opens <think> itself"
    )
    shots: Annotated[int, Role.HELPS, Role.NOT_IN_ROWS] = Field(
        0, ge=0, description="Solved train examples that come before the question, as earlier turns"
    )

    @classmethod
    def __pydantic_init_subclass__(cls, **settings: Any) -> None:
        super().__pydantic_init_subclass__(**settings)
        cls._collect_roles()

    @classmethod
    def _collect_roles(cls) -> None:
        """A field keeps its roles when a subclass declares it again, as for another default."""
        parents = [base for base in cls.__bases__ if issubclass(base, Config)]
        own_fields = [name for name in inspect.get_annotations(cls) if name in cls.model_fields]
        roles = {}
        for role in Role:
            names: list[str] = []
            for parent in parents:
                names += parent.having(role)
            attribute = _ROLE_LISTS.get(role)
            if attribute is not None and attribute in vars(cls):
                names = list(vars(cls)[attribute])
            names += [name for name in own_fields if role in cls.model_fields[name].metadata]
            roles[role] = tuple(dict.fromkeys(names))
            if attribute is not None:
                setattr(cls, attribute, roles[role])
        cls._ROLES = roles

    @classmethod
    def having(cls, *roles: Role) -> tuple[str, ...]:
        """The names of the arguments that have any of `roles`."""
        return tuple(name for role in roles for name in cls._ROLES[role])

    @classmethod
    def defaults(cls, *roles: Role) -> dict[str, Any]:
        """The default of each argument that has any of `roles`."""
        return {name: cls.model_fields[name].get_default(call_default_factory=True) for name in cls.having(*roles)}

    @classmethod
    def parse(cls, arguments: Mapping[str, Any]) -> Self:
        """Checks a user's arguments. `None` stands for the default."""
        for name, value in arguments.items():
            if name not in cls.model_fields:
                raise VisgeoError(f"Unknown argument {name!r}. {suggestion(name, cls.model_fields)}")
            if isinstance(value, bool) and cls.model_fields[name].annotation is not bool:
                raise VisgeoError(f"Bad argument {name}={value}: it is not a switch. {cls._hint(name)}")
        given: dict[str, Any] = {}
        for name, value in arguments.items():
            if isinstance(value, os.PathLike):
                given[name] = os.fspath(value)
            elif value is not None:
                given[name] = value
        try:
            return cls(**given)
        except ValidationError as error:
            problem = error.errors()[0]
            reason = problem["msg"].removeprefix("Value error, ")
            if not problem["loc"]:
                raise VisgeoError(reason) from None
            name = str(problem["loc"][0])
            raise VisgeoError(f"Bad argument {name}={brief(given[name])}: {reason}. {cls._hint(name)}") from None

    @classmethod
    def _hint(cls, name: str) -> str:
        return f"({name}: {cls.model_fields[name].description})"

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        other_repo = self.dataset_repo_id != type(self).model_fields["dataset_repo_id"].default
        if self.source not in ("auto", "hub") and (other_repo or self.revision):
            raise ValueError(
                f"dataset_repo_id and revision name hub data, but source is {self.source!r}. Give only one."
            )
        if self.source == "builtin" and self.dataset_config:
            raise ValueError('dataset_config names a part of a dataset, but source is "builtin". Give only one.')
        return self

    @property
    def path(self) -> Path | None:
        """The user's file or folder, where `source` is one."""
        return None if self.source in ("auto", "hub", "builtin") else Path(self.source).expanduser()

    @property
    def names_hub_data(self) -> bool:
        """Whether the user gave an argument that picks data on the hub."""
        return bool(self.model_fields_set & {"dataset_repo_id", "dataset_config", "revision"})

    @property
    def prefers_builtin(self) -> bool:
        """Whether source="auto" means the built-in data, without a try of the hub."""
        return self.dataset_repo_id is None

    def given(self) -> dict[str, Any]:
        """The arguments that the user gave, as JSON values."""
        return self.model_dump(mode="json", exclude_unset=True)

    def replace(self, **arguments: Any) -> Self:
        """A copy of this config with `arguments` changed, checked as a user's are."""
        return self.parse(self.given() | arguments)

    def score_options(self) -> dict[str, Any]:
        """The arguments that are passed on to `score()`, by name."""
        return {name: getattr(self, name) for name in self.SCORE_OPTIONS}

    def tool_schemas(self) -> list[dict[str, Any]]:
        """The schemas of the tools that the model may call. Only a `ToolConfig` has any."""
        return []

    def native_tools(self) -> list[dict[str, Any]]:
        """The schemas to send with each request. There are none if the prompt describes the tools."""
        return []

    def with_tools_described(self, text: str) -> str:
        """A question's `text` as the model gets it, to which only a `ToolConfig` adds anything."""
        return text

    def scene_key(self, example_id: str, variant: Mapping[str, Any]) -> str:
        """Names the scene of a generated example, whose data had this `variant`. Equal names mean one scene.

        `visgeo check --against` finds leaks by it. Override it if some argument only changes how a scene is drawn.
        """
        deciding = {name: value for name, value in variant.items() if name != "question"}
        return digest([example_id, deciding])

    def limit(self, subset: str) -> int | None:
        """The most examples that `subset` may have, or None if there is no limit."""
        return self.train_size if subset == "train" and self.train_size is not None else self.size

    def generated_count(self, subset: str, default_eval_size: int) -> int:
        """How many examples a generator makes for `subset`."""
        if subset == "eval":
            return self.size or default_eval_size
        if self.train_size is not None:
            return self.train_size
        return min(GENERATED_TRAIN_SIZE, self.size or GENERATED_TRAIN_SIZE)


Config._collect_roles()


class QuestionConfig(Config):
    """Adds the argument that picks a question. A subclass declares it again, with its default question's name."""

    question: str = Field("default", description="What is asked of each scene")

    @classmethod
    def default_question(cls) -> str:
        """The name of the question that is asked unless another is named."""
        return cls.model_fields["question"].default

    @property
    def asks_default_question(self) -> bool:
        """Whether `question` is the default one."""
        return self.question == self.default_question()

    def score_options(self) -> dict[str, Any]:
        """What to pass to `score()`. The default question is left out, as it is in older runs and exports."""
        options = super().score_options()
        if not self.asks_default_question:
            options["question"] = self.question
        return options


def spelled_as_levels(value: Any) -> Any:
    """`value` as `Levels`, if it is a range such as "1-3" or has numbers as its keys."""
    if isinstance(value, str):
        ends = re.fullmatch(r"(\d)\s*(?:-|\.\.)\s*(\d)", value)
        if ends:
            return [int(ends[1]), int(ends[2])]
    if isinstance(value, dict):
        return {str(level): weight for level, weight in value.items()}
    return value


def weights_of(levels: Levels) -> dict[int, float]:
    """The weight of each of `levels`, from the lowest level up."""
    if isinstance(levels, dict):
        weights = {}
        for name, share in levels.items():
            level = int(name) if name.isdecimal() else 0  # there is no level 0, so `check_levels` refuses it
            weights[level] = share
        return dict(sorted(weights.items()))
    if isinstance(levels, list):
        low, high = levels
    else:
        low = high = levels
    return dict.fromkeys(range(low, min(high, low + len(LEVELS)) + 1), 1.0)


def check_levels(config: Config) -> None:
    """Raises unless the argument that chooses the levels of `config` names only such as exist."""
    name = config.LEVEL_ARGUMENT
    levels = getattr(config, name)
    if isinstance(levels, list) and len(levels) != 2:
        raise ValueError(f"A {name} range is [lowest, highest]. For other mixes give weights per level.")
    weights = weights_of(levels)
    if not set(weights) <= set(LEVELS) or sum(weights.values()) <= 0 or min(weights.values()) < 0:
        raise ValueError(f"Bad argument {name}={brief(levels)}. {config._hint(name)}")


class GeneratorConfig(Config):
    """Adds the arguments of a generator with levels of difficulty."""

    GENERATOR_ARGUMENTS: ClassVar[tuple[str, ...]] = ("difficulty",)

    difficulty: Levels = Field(
        3, description='Generator level 1 to 5, a range such as [1, 3], or weights such as {"1": 3, "4": 1}'
    )
    ramp: Annotated[bool, Role.LIMITS_TRAIN] = Field(
        False, description="Order the train set from its easiest level to its hardest"
    )

    @field_validator("difficulty", mode="before")
    @classmethod
    def _spellings(cls, value: Any) -> Any:
        return spelled_as_levels(value)

    @model_validator(mode="after")
    def _levels_exist(self) -> Self:
        check_levels(self)
        if self.ramp and len(self.level_weights()) == 1:
            raise ValueError("ramp needs several levels. Add a range, such as difficulty=[1, 5].")
        return self

    def warn_of_unused_difficulty(self, problems: Problems) -> None:
        """Warns of each generator argument that was given, for data that is not generated."""
        for name in self.GENERATOR_ARGUMENTS:
            if name in self.model_fields_set:
                problems.warn("", f'{name} only shapes generated examples. To evaluate on those, set source="builtin".')

    def generator_variant(self) -> dict[str, Any]:
        """The arguments that decide which examples the generator makes."""
        return {"seed": self.seed, "difficulty": self.difficulty}

    def level_weights(self) -> dict[int, float]:
        """The weight of each level that `difficulty` names, from the lowest level up."""
        return weights_of(self.difficulty)

    def highest_level(self) -> int:
        """The hardest level that has any weight."""
        return max(level for level, weight in self.level_weights().items() if weight)

    def level_at(self, subset: str, index: int, count: int) -> int:
        """The difficulty of one of `count` generated examples."""
        if isinstance(self.difficulty, int):
            return self.difficulty
        if self.ramp and subset == "train":
            position = (index + 0.5) / count
        else:
            position = seeded("level", self.seed, subset, index).random()
        weights = {level: weight for level, weight in self.level_weights().items() if weight}
        position *= sum(weights.values())
        for level, weight in weights.items():
            position -= weight
            if position < 0:
                return level
        return max(weights)
