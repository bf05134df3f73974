"""Prints a Markdown table. Names on the command line choose benchmarks: `make bench ONLY="curves boxes"`."""

import logging
import os
import sys

from benchmarks import causes, commands, data, hard_curves, hard_sheets, limits, marks, rollouts, scale, scoring, tools

BENCHMARKS = (
    *(scoring.curves, scoring.slow_trees, scoring.boxes, scoring.worst_replies, scoring.other_questions),
    *(data.first_example, data.land_mask, data.drawing, rollouts.rollouts),
    *(marks.marks, hard_curves.hard_curves, hard_sheets.hard_sheets, tools.tools, tools.without_tools),
    *(commands.speed, commands.drawing_ahead, commands.storage),
    *(scale.export, scale.loading, scale.scoring, scale.report, causes.causes, limits.limits),
)


def main(names: list[str]) -> None:
    by_name = {benchmark.__name__: benchmark for benchmark in BENCHMARKS}
    if not set(names) <= set(by_name):
        raise SystemExit(f"Choose from: {' '.join(by_name)}")
    os.environ["HF_HUB_OFFLINE"] = "1"
    logging.disable(logging.WARNING)
    print("| Work | Ratio | Target | Holds | Measured |\n|---|---|---|---|---|")
    for name in names or by_name:
        for row in by_name[name]():
            ratio = f"{row.ratio:,.0f}" if row.ratio >= 100 else f"{row.ratio:.2f}"
            print(
                f"| {row.work} | {ratio} | {row.target} | {'yes' if row.holds else '**no**'} | {row.detail} |",
                flush=True,
            )


if __name__ == "__main__":
    main(sys.argv[1:])
