"""The part of an environment package's public surface that loads only when it is used."""

from collections.abc import Callable
from functools import wraps
from importlib import import_module
from typing import Any

V1_CLASSES = ("Taskset", "TasksetConfig", "Harness", "Env")

Scorer = Callable[..., dict[str, float]]


def lazy_attributes(package: str, **modules: str) -> Callable[[str], Any]:
    """A module `__getattr__` with the verifiers v1 classes, and each name of `modules` from its submodule."""

    def attribute(name: str) -> Any:
        if name in modules:
            return getattr(import_module(f"{package}.{modules[name]}"), name)
        if name in V1_CLASSES:
            from visgeo.adapters.v1 import classes_for

            return classes_for(import_module(f"{package}.benchmark").BENCHMARK, package)[name]
        raise AttributeError(f"module {package!r} has no attribute {name!r}")

    return attribute


def for_any_question(benchmark_module: str, default: str) -> Callable[[Scorer], Scorer]:
    """Lets the `score` of the `default` question take `question=`, and hand any other question to its own.

    The module that holds the `BENCHMARK` is imported only then, so that scoring the default question stays light.
    """

    def decorate(score_default: Scorer) -> Scorer:
        @wraps(score_default)
        def score(reply: Any, truth: Any, *, question: str = default, **options: Any) -> dict[str, float]:
            if question == default:
                return score_default(reply, truth, **options)
            benchmark = import_module(benchmark_module).BENCHMARK
            return benchmark.scores_of(reply, truth, options | {"question": question})

        return score

    return decorate
