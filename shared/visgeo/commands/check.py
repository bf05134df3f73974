"""Reads a source in full, without a model, and says what it found."""

from argparse import Namespace
from collections import Counter
from collections.abc import Mapping
from typing import Any

from tqdm import tqdm

from visgeo.benchmark import SUBSETS, Benchmark, Loaded, find
from visgeo.errors import Problems, SourceError, VisgeoError, printable


def _describe(loaded: Loaded, problems: Problems) -> dict[str, str]:
    origin = loaded.data.eval.origin
    found = {"format": loaded.data.format, "source": f"{origin.source}: {origin.dataset} @ {origin.revision}"}
    for subset in SUBSETS:
        with problems.at():
            examples = loaded.examples(subset)
            found[subset] = f"{len(examples):,} examples"
            if examples.info["source"] == "builtin":  # proved as they are made
                found[subset] += f" ({examples.info['dataset']})"
            elif examples and examples[0].question.picture:
                totals: Counter[str] = Counter()
                for example in tqdm(examples, f"Decoding {subset} images", delay=2, leave=False):
                    totals.update(
                        {name: count for name, count in example.question.facts.items() if name.endswith("_count")}
                    )
                    with problems.at():
                        _ = example.image_bytes
                found[subset] += "".join(
                    f", {count:,} {name.removesuffix('_count')}s" for name, count in totals.items()
                )
    if loaded.data.labels:
        found["labels"] = ", ".join(loaded.data.labels)
    return found


def check(benchmark: Benchmark, arguments: Mapping[str, Any]) -> bool:
    """Prints the findings, and returns whether the source can be used."""
    problems = Problems()
    try:
        for name, value in _describe(benchmark.open(arguments, problems), problems).items():
            print(printable(f"{name + ':':8}{value}"))
    except SourceError:
        pass  # `problems` holds what it stands for
    except VisgeoError as error:
        problems.error("", str(error))
    for kind, found in (("warning", problems.warnings), ("error", problems.errors)):
        for problem in found:
            print(f"{kind}: {problem}")
    print(f"{len(problems.errors)} error(s), {len(problems.warnings)} warning(s)")
    return not problems.errors


def main(options: Namespace) -> int:
    options.env_args.pop("subset", None)  # both are read
    return 0 if check(find(options.environment), options.env_args) else 1
