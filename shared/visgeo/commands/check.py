"""Reads a source in full, without a model, and says what it found."""

from argparse import Namespace
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tqdm import tqdm

from visgeo.benchmark import SUBSETS, Benchmark, LoadedBenchmark, find
from visgeo.errors import Problems, SourceError, VisgeoError, log, printable
from visgeo.examples import Examples
from visgeo.export.overlap import environments_in, shared_with
from visgeo.runner.mixes import distinct_entries, names_environment


def _decode_and_count(examples: Examples, subset: str, problems: Problems) -> Counter[str]:
    """Decodes every picture, so that faults reach `problems`, and adds up the facts that are counts."""
    totals: Counter[str] = Counter()
    for example in tqdm(examples, f"Decoding {subset} images", delay=2, leave=False, disable=None):
        for name, count in example.question.facts.items():
            if name.endswith("_count"):
                totals[name] += count
        with problems.at(), problems.catching_logged():
            _ = example.image_bytes
    return totals


def _describe(loaded: LoadedBenchmark, problems: Problems) -> dict[str, str]:
    origin = loaded.data.eval.origin
    findings = {"format": loaded.data.format, "source": f"{origin.source}: {origin.dataset} @ {origin.revision}"}
    is_train_faulty = any(problem.split == "train" for problem in problems.deferred)
    subsets = ("eval",) if is_train_faulty else SUBSETS
    for subset in subsets:
        with problems.at():
            examples = loaded.examples(subset)
            findings[subset] = f"{len(examples):,} examples"
            if examples.info["source"] == "builtin":  # proved as they are made
                findings[subset] += f" ({examples.info['dataset']})"
            elif examples and examples[0].question.picture:
                for name, count in _decode_and_count(examples, subset, problems).items():
                    findings[subset] += f", {count:,} {name.removesuffix('_count')}s"
    if loaded.data.labels:
        findings["labels"] = ", ".join(loaded.data.labels)
    return findings


def _overlap(loaded: LoadedBenchmark, export: Path, problems: Problems) -> str:
    examples = loaded.nonempty("eval")
    shared = shared_with(examples, export)
    things = "pictures" if examples[0].question.picture else "cells"
    finding = f"{len(shared):,} of {len(examples):,} eval {things} are in the train set of {export}"
    if shared:
        way_out = "Evaluate with the arguments that it was exported with, or on another seed if it holds eval data."
        problems.error("", f"{finding}, such as {shared[0]}. {way_out}")
    return finding


def check(
    benchmark: Benchmark, arguments: Mapping[str, Any], against: Path | None = None, is_of_suite: bool = False
) -> bool:
    """Prints the findings, and returns whether the source can be used, also after training on the export `against`.

    An export with no rows of `benchmark` counts as the wrong one, unless the check `is_of_suite`.
    """
    problems = Problems()
    try:
        loaded = benchmark.open(arguments, problems)
        for name, value in _describe(loaded, problems).items():
            print(printable(f"{name + ':':8}{value}"))
        if against is not None:
            held = environments_in(against)
            if benchmark.name not in held and not is_of_suite:
                raise VisgeoError(f"{against} is an export of {' and '.join(held)}. Name one of {benchmark.name}.")
            print(printable(f"shared: {_overlap(loaded, against, problems)}"))
    except SourceError:
        pass  # `problems` holds what it stands for
    except VisgeoError as error:
        problems.error("", str(error))
    for problem in problems.deferred:  # training would meet those of train
        (problems.errors if problem.split == "train" else problems.warnings).append(problem)
    for kind, of_kind in (("warning", problems.warnings), ("error", problems.errors)):
        for problem in of_kind:
            print(f"{kind}: {problem}")
    print(f"{len(problems.errors)} error(s), {len(problems.warnings)} warning(s)")
    return not problems.errors


def _check_suite(suite: str, arguments: Mapping[str, Any], against: Path | None) -> bool:
    entries = distinct_entries(suite, arguments)
    if against is not None:
        held = environments_in(against)
        if not any(entry.environment in held for entry in entries):
            log.warning("WARNING: %s is an export of %s, which %s does not use.", against, " and ".join(held), suite)
    failed = []
    for entry in entries:
        print(f"{entry.name}:")
        if not check(find(entry.environment), entry.arguments, against, is_of_suite=True):
            failed.append(entry.name)
        print()
    verdict = f"{len(entries) - len(failed)} of {len(entries)} entries pass."
    print(f"{verdict} These do not: {', '.join(failed)}." if failed else verdict)
    return not failed


def main(options: Namespace) -> int:
    """Runs `visgeo check`, and returns 1 if the source of any entry can't be used."""
    if names_environment(options.environment):
        is_usable = check(find(options.environment), options.env_args, options.against)
    else:
        is_usable = _check_suite(options.environment, options.env_args, options.against)
    return 0 if is_usable else 1
