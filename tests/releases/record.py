"""Records what this release promises, for later ones to keep: `python -m tests.releases.record`."""

import importlib
import inspect
import json
import shutil
import tempfile
from pathlib import Path

import visgeo
from tests.support import commands, mixes
from tests.support.commands import BIN, ENVIRONMENTS, figures, only_run, run, vf_eval
from tests.support.server import serve
from visgeo.benchmark import find
from visgeo.cli import build_parser
from visgeo.sampling import digest

FOLDER = Path(__file__).parent
PUBLIC = {
    "curvebench_hard": "load_environment examples score tree_from_image Taskset TasksetConfig Harness Env",
    "curvebench_hard_env": "load_environment",
    "blind_cartographer": "load_environment examples score is_land Taskset TasksetConfig Harness Env",
    "object_detection_vl": "load_environment examples score Taskset TasksetConfig Harness Env",
    "visgeo": "evaluate",
    "visgeo.evaluation": "Evaluation Result",
    "visgeo.looks": "LookConfig",
    "visgeo.prompts": "PromptConfig",
    "visgeo.view": "View",
    "visgeo.episodes.arguments": "ToolConfig",
    "visgeo.episodes.tools": "Tool",
    "visgeo.adapters.trl_sft": "show_tools",
    "visgeo.adapters.trl": "dataset environment_factory reward",
    "visgeo.adapters.verl": "compute_score",
    "visgeo.adapters.classic": "load_environment",
    "visgeo.answers": "visible_text answer_blocks last_boxed_span require_switches",
    "visgeo.benchmark": "Amount Benchmark Cause Diagnosis ForcedChoice QuestionType find",
    "visgeo.benchmark.numbers": "number_diagnosis",
    "visgeo.config": "Config GeneratorConfig Role",
    "visgeo.examples": "Data Origin Question Split",
    "visgeo.errors": "VisgeoError",
    "visgeo.package": "for_any_question lazy_attributes",
    "visgeo.sampling": "seeded",
}

_SMALL = {"source": "builtin", "difficulty": 1, "max_size": 256}
# What the default examples don't cover: every other question and generator.
OTHER_KINDS = {
    **{
        f"curves-{name}": ("curvebench-hard", _SMALL | {"question": name})
        for name in ("count", "depth", "same_region", "parents")
    },
    **{
        f"objects-{name}": ("object-detection-vl", _SMALL | {"question": name}) for name in ("count", "points", "refer")
    },
    "terrain": ("curvebench-hard", _SMALL | {"split": "terrain", "max_size": 512}),
    "labyrinth": ("curvebench-hard", _SMALL | {"split": "labyrinth", "max_size": 512}),
    "match": ("object-detection-vl", _SMALL | {"question": "match", "max_size": 640}),
    "shores": ("blind-cartographer", {"source": "builtin", "shore_level": 3}),
}
EPISODE = "curvebench-hard", _SMALL | {"question": "same_region", "tools": ["zoom", "fill"]}


def surface():
    """One line for each public name, parameter, argument with its default, metric and flag."""
    lines = set()
    for module, names in PUBLIC.items():
        for name in names.split():
            found = getattr(importlib.import_module(module), name)
            lines.add(f"{module}.{name}")
            if inspect.isfunction(found) or "__dataclass_fields__" in vars(found):
                for position, one in enumerate(inspect.signature(found).parameters.values()):
                    place = position if one.kind is one.POSITIONAL_OR_KEYWORD else one.kind.description
                    need = "required" if one.default is one.empty else "optional"
                    lines.add(f"{module}.{name}({one.name}, {place}, {need})")
    for name in ENVIRONMENTS:
        benchmark = find(name)
        lines |= {f"{name} argument {key}={field.default!r}" for key, field in benchmark.config.model_fields.items()}
        example = benchmark.examples(source="builtin")[0]
        lines |= {f"{name} info {key}" for key in example.info}
        lines |= {f"{name} metric {key}" for key in benchmark.score("", example.truth)}
        lines |= {f"{name} question {question}" for question in benchmark.questions}
        lines |= {f"{name} suite {suite}" for suite in benchmark.suites}
    for name, command in build_parser()._subparsers._group_actions[0].choices.items():
        lines |= {
            f"visgeo {name} {flag}" for action in command._actions for flag in action.option_strings or [action.dest]
        }
    return lines


def exported(name, folder):
    subsets = (find(name).examples(subset, source=folder) for subset in ("eval", "train"))
    return [[one.id, one.truth, one.score_options, digest(one.messages())] for examples in subsets for one in examples]


def lasting_figures(folder):
    """Less what depends on where the run lies, and on today's generators."""
    (report,) = figures(folder)
    return {key: value for key, value in report.items() if key not in ("path", "blind_floor", "notes")}


def _record_v1_run(scratch, target):
    with serve(lambda request: r"\boxed{0}") as server:
        client = ["--client.base-url", server.url, "--client.api-key-var", "TEST_KEY"]
        run(
            BIN / "eval",
            "blind-cartographer",
            "--no-push",
            "--no-rich",
            "-m",
            "test",
            "-n",
            3,
            *client,
            "--env.taskset.source",
            "builtin",
            cwd=scratch,
        )
    shutil.copytree(only_run(scratch, "traces.jsonl"), target, ignore=shutil.ignore_patterns("logs"))
    traces = target / "traces.jsonl"
    traces.write_text(traces.read_text().replace(str(Path.home()), "~"))


def _record_own_run(title, name, arguments, count, scratch, release):
    commands.visgeo("run", name, "-a", arguments, "-n", count, "-m", "baseline", "-o", Path(scratch, f"own-{title}"))
    run_folder = shutil.copytree(Path(scratch, f"own-{title}", "baseline", name), release / f"runs/own-{title}")
    commands.visgeo("gate", run_folder, "--reference", release / f"references/own-{title}.json", "--update")


def _record_mix(folder):
    folder.mkdir()
    mixes.exported(mixes.suite_file(folder), folder / "sft", "sft")


def main():
    release = FOLDER / visgeo.__version__
    release.mkdir()  # a release's record is never rewritten
    with tempfile.TemporaryDirectory() as scratch:
        for name in ENVIRONMENTS:
            count = 6 if name == "blind-cartographer" else 1
            shutil.copytree(vf_eval(name, Path(scratch, name), {"source": "builtin"}, n=count), release / "runs" / name)
            commands.visgeo(
                "export", name, "-a", {"source": "builtin", "size": count}, "-o", release / "exports" / name, "-j", 1
            )
            _record_own_run(name, name, {"source": "builtin"}, count, scratch, release)
        for title, (name, arguments) in (OTHER_KINDS | {"episode": EPISODE}).items():
            _record_own_run(title, name, arguments, 2 if title == "shores" else 1, scratch, release)
        _record_mix(release / "mix")
        _record_v1_run(scratch, release / "runs/v1")
    expected = {
        "runs": {folder.name: lasting_figures(folder) for folder in sorted(release.glob("runs/*"))},
        "exports": {name: exported(name, release / "exports" / name) for name in ENVIRONMENTS},
    }
    (release / "expected.json").write_text(json.dumps(expected) + "\n")
    (release / "surface.txt").write_text("\n".join(sorted(surface())) + "\n")


if __name__ == "__main__":
    main()
