"""Prints tables. Text from runs and files is never read as markup or as escape codes."""

from collections.abc import Callable, Iterable, Sequence
from operator import attrgetter

from rich.console import Console

from visgeo.analysis.compare import Change, Comparison
from visgeo.analysis.labels import labels, task_parts, with_detail
from visgeo.analysis.leaderboard import Leaderboard
from visgeo.analysis.skills import Profile, profiles_of
from visgeo.analysis.summary import Summary
from visgeo.errors import printable
from visgeo.files import natural_key
from visgeo.report.advice import advice_of
from visgeo.report.causes.growth import growth_in
from visgeo.report.causes.words import why_it_fails
from visgeo.report.comparisons import describe
from visgeo.report.conclusions import sentence
from visgeo.report.figures import cell_text, cost_text, heading, signed
from visgeo.report.notes import marks_of, notes_of
from visgeo.report.skills import link_sentence
from visgeo.report.terminal_tables import laid_out
from visgeo.view import Cell

_CHANGES_SHOWN = 4
_WIDTH_IN_A_PIPE = 200


def print_table(headings: Sequence[str], rows: Iterable[Sequence[Cell]]) -> None:
    """Prints `rows` under `headings`, with every cell as plain text."""
    console = Console(width=None if Console().is_terminal else _WIDTH_IN_A_PIPE)
    texts = []
    for row in rows:
        texts.append([printable(cell_text(cell)) for cell in row])
    console.print(laid_out(headings, texts, console.width))


def _calls_of(summary: Summary) -> str | None:
    each = summary.per_rollout
    if "tool_calls" not in each:
        return None
    return f"{each['tool_calls']:.2f} / {each.get('bad_tool_calls', 0):.2f}"


def _cost_of(summary: Summary) -> str | None:
    return cost_text(summary.cost) if summary.run.settings.price else None


# Each is shown only if some run has it.
_OPTIONAL_COLUMNS: dict[str, Callable[[Summary], Cell]] = {
    "reward of the\nmajority vote": attrgetter("majority"),
    "tool calls / bad\nper rollout": _calls_of,
    "cost": _cost_of,
}


def _print_scores(summaries: Sequence[Summary]) -> None:
    named = labels(summaries)
    optional = {name: cell_of for name, cell_of in _OPTIONAL_COLUMNS.items() if any(map(cell_of, summaries))}
    rows: list[list[Cell]] = []
    summaries = sorted(summaries, key=lambda summary: (summary.benchmark.name, natural_key(named[summary])))
    for summary in summaries:
        counts, floor = summary.counts, summary.blind_floor
        failures = f"{counts['api_error']} / {counts['cut_off']} / {counts['unreadable']}"
        size = f"{counts['examples']:,} / {counts['rollouts']:,}"
        figures: list[Cell] = [size, summary.reward, floor and floor.mean, failures, "; ".join(marks_of(summary))]
        for cell_of in optional.values():
            figures.insert(-1, cell_of(summary))
        environment = with_detail(summary.benchmark.name, ", ".join(task_parts(summary, unless_in=named[summary])))
        rows.append([environment, named[summary], summary.provenance.source, *figures])
    failures = "API errors / cut\noff / unreadable"
    headings = ["environment", "model", "data", "examples /\nrollouts", "reward [95%]", "blind\nfloor", failures]
    print_table([*headings, *optional, ""], rows)
    costs = [summary.cost for summary in summaries if summary.cost is not None]
    if len(costs) > 1:
        print(f"The runs cost {cost_text(sum(costs))} in all.")
    for summary in summaries:
        for message in [*notes_of(summary), " ".join(why_it_fails(summary))]:
            print(printable(f"{summary.benchmark.name}, {named[summary]}: {message}"))


def _print_skills(profile: Profile) -> None:
    print()
    rows: list[list[Cell]] = [[skill.name, skill.reward, skill.floor, skill.above_floor] for skill in profile.skills]
    print_table((printable(f"skills of {profile.label}"), "reward [95%]", "blind floor", "above the floor"), rows)
    for words in filter(None, map(link_sentence, profile.links)):
        print(printable(words))


def print_runs(summaries: Sequence[Summary], board: Leaderboard) -> None:
    """Prints the scores of `summaries`, and what their `board` concludes."""
    _print_scores(summaries)
    ranked = [row for row in board.rows if row.overall]
    if len(board.entries) > 1 and len(ranked) > 1:
        print()
        print_table(
            ("rank", "model", "mean of (reward - floor) / (1 - floor)"),
            ([ranked_row.rank, ranked_row.label, ranked_row.overall] for ranked_row in ranked),
        )
        print("For the rank, a rollout that failed or is missing counts as 0.")
        if board.note_on_extras:
            print(printable(board.note_on_extras))
    print()
    for entry in board.entries:
        print(printable(f"{entry.name}: {sentence(board, entry)}"))
    for advice in advice_of(board):
        print(printable(f"{advice.subject}, {advice.model}: {advice.sentence}"))
    for profile in profiles_of(board):
        _print_skills(profile)


def _print_changes(label: str, changes: Sequence[Change]) -> None:
    gains = [change for change in changes if change.first > change.second]
    losses = changes[len(gains) :]
    for verb, largest in (("gains", gains), ("loses", losses)):
        shown = []
        for change in largest[:_CHANGES_SHOWN]:
            shown.append(f"{change.id} ({change.first - change.second:+.2f})")
        if shown:
            print(printable(f"{label}, the first {verb} most on: {'; '.join(shown)}"))


def print_comparison(comparison: Comparison) -> None:
    """Prints the tables of `comparison`, the examples that changed most, and its notes."""
    description = describe(comparison)
    print(printable(description.title))
    for table in description.tables:
        print(f"\n{table.title}. {table.note}")
        rows = []
        for row in table.rows.values():
            cells = dict(row)
            if "difference" in cells:
                cells["difference"] = signed(cells["difference"])
            rows.append(list(cells.values()))
        first_row = next(iter(table.rows.values()))
        headings = ["" if name == "label" else heading(name) for name in first_row]
        print_table(headings, rows)
    print()
    for key, changes in comparison.changes.items():
        _print_changes(str(description.tables[-1].rows[key]["label"]), changes)
    for growth in growth_in(comparison):
        print(printable(growth.sentence))
    for note in description.notes:
        print(printable(note))
    print()
