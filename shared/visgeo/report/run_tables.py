"""The tables of one run."""

from dataclasses import replace

from visgeo.analysis.groups import GROUPING_FACTS, Group
from visgeo.analysis.summary import Summary
from visgeo.view import Cell, Table

_METRICS_NOTE = "Means over examples, with 95% intervals clustered by example."
_PASS_AT_K = "pass@k is the chance that at least one of k rollouts passes. A rollout passes if it is wholly right."


def _by_fact(fact: str, groups: dict[str, Group]) -> Table:
    has_several_rollouts = any(group.mixed for group in groups.values())
    rows: dict[str, dict[str, Cell]] = {}
    for value, group in groups.items():
        rows[value] = {"examples": group.examples, "reward": group.reward, "pass@1": group.passed}
        if has_several_rollouts:
            rows[value]["rewards_differ"] = group.mixed
            rows[value]["rewards_far_apart"] = group.far_apart
    return Table(f"by_{GROUPING_FACTS[fact]}", f"Reward by {GROUPING_FACTS[fact]}", rows)


def _marked_if_computed_anew(summary: Summary, table: Table) -> Table:
    if not (summary.has_old_scoring and table.reads_replies):
        return table
    note = f"{table.note} Computed anew, under scoring version {summary.benchmark.scoring_version}."
    return replace(table, note=note.strip())


def tables_of(summary: Summary) -> list[Table]:
    """The tables that every run has, and then those of its question."""
    if not summary.rows:
        return []
    at_k = {f"pass@{k}": chance for k, chance in summary.pass_at_k.items()}
    what_passes = f"{_PASS_AT_K} Here that means that its {summary.question.pass_metric} is 1."
    tables = [
        Table.of_values("metrics", "Metrics", summary.metric_estimates, _METRICS_NOTE),
        Table.of_values("pass_at_k", "pass@k", at_k, what_passes),
    ]
    for fact, groups in summary.by_fact.items():
        if len(groups) > 1:
            tables.append(_by_fact(fact, groups))
    for block in summary.view_blocks:
        if isinstance(block, Table):
            tables.append(_marked_if_computed_anew(summary, block))
    return tables
