"""The part of an environment package's public surface that loads only when it is used."""

from collections.abc import Callable
from importlib import import_module
from typing import Any

V1_CLASSES = ("Taskset", "TasksetConfig", "Harness", "Env")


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
