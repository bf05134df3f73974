"""Reads a source in full, without a model, and says what it found."""

from argparse import Namespace
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tqdm import tqdm

from visgeo.benchmark import SUBSETS, Benchmark, Loaded, find
from visgeo.errors import Problems, SourceError, VisgeoError, printable
from visgeo.export.overlap import shared_with


def _describe(loaded: Loaded, problems: Problems) -> dict[str, str]:
    origin = loaded.data.eval.origin
    found = {"format": loaded.data.format, "source": f"{origin.source}: {origin.dataset} @ {origin.revision}"}
    is_train_faulty = any(problem.split == "train" for problem in problems.deferred)
    for subset in ("eval",) if is_train_faulty else SUBSETS:
        with problems.at():
            examples = loaded.examples(subset)
            found[subset] = f"{len(examples):,} examples"
            if examples.info["source"] == "builtin":  # proved as they are made
                found[subset] += f" ({examples.info['dataset']})"
            elif examples and examples[0].question.picture:
                totals: Counter[str] = Counter()
                for example in tqdm(examples, f"Decoding {subset} images", delay=2, leave=False, disable=None):
                    totals.update(
                        {name: count for name, count in example.question.facts.items() if name.endswith("_count")}
                    )
                    with problems.at(), problems.catching_logged():
                        _ = example.image_bytes
                found[subset] += "".join(
                    f", {count:,} {name.removesuffix('_count')}s" for name, count in totals.items()
                )
    if loaded.data.labels:
        found["labels"] = ", ".join(loaded.data.labels)
    return found


def _overlap(loaded: Loaded, export: Path, problems: Problems) -> str:
    examples = loaded.nonempty("eval")
    shared = shared_with(examples, export)
    things = "pictures" if examples[0].question.picture else "cells"
    finding = f"{len(shared):,} of {len(examples):,} eval {things} are in the train set of {export}"
    if shared:
        problems.error("", f"{finding}, such as {shared[0]}. Evaluate with the arguments that it was exported with.")
    return finding


def check(benchmark: Benchmark, arguments: Mapping[str, Any], against: Path | None = None) -> bool:
    """Prints the findings, and returns whether the source can be used, also after training on the export `against`."""
    problems = Problems()
    try:
        loaded = benchmark.open(arguments, problems)
        for name, value in _describe(loaded, problems).items():
            print(printable(f"{name + ':':8}{value}"))
        if against is not None:
            print(printable(f"shared: {_overlap(loaded, against, problems)}"))
    except SourceError:
        pass  # `problems` holds what it stands for
    except VisgeoError as error:
        problems.error("", str(error))
    for problem in problems.deferred:  # training would meet those of train
        (problems.errors if problem.split == "train" else problems.warnings).append(problem)
    for kind, found in (("warning", problems.warnings), ("error", problems.errors)):
        for problem in found:
            print(f"{kind}: {problem}")
    print(f"{len(problems.errors)} error(s), {len(problems.warnings)} warning(s)")
    return not problems.errors


def main(options: Namespace) -> int:
    return 0 if check(find(options.environment), options.env_args, options.against) else 1
