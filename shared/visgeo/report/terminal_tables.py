"""Lays a table out within a terminal's width. Its text is never read as markup."""

from collections.abc import Iterable, Sequence

from rich import box
from rich.cells import cell_len
from rich.table import Table
from rich.text import Text

_GAP = 2  # characters after each column
_LONGEST_WHOLE_WORD = 12  # Figures are shorter. A longer word is a name, which may be broken.


def _narrowed(widths: Sequence[int], least: Sequence[int], room: int) -> list[int]:
    """`widths`, with the widest giving way until all fit in `room`, or each is down to its `least`."""
    narrowed = list(widths)
    for _ in range(sum(widths) - max(room, sum(least))):
        can_shrink = [place for place, width in enumerate(narrowed) if width > least[place]]
        narrowed[max(can_shrink, key=lambda place: narrowed[place])] -= 1
    return narrowed


def _widths(columns: Iterable[Sequence[str]], room: int) -> list[int] | None:
    """Widths at which `columns` fit in `room`, or None if there are none. Lines break at spaces, and then in names."""
    longest_lines, longest_words = [], []
    for column in columns:
        text = "\n".join(column)
        longest_lines.append(max(map(cell_len, text.split("\n"))))
        longest_words.append(max(map(cell_len, text.split()), default=0))
    room -= _GAP * len(longest_lines)
    widths = _narrowed(longest_lines, longest_words, room)
    widths = _narrowed(widths, [min(word, _LONGEST_WHOLE_WORD) for word in longest_words], room)
    return widths if sum(widths) <= room else None


def _as_columns(headings: Sequence[str], rows: Sequence[Sequence[str]], widths: Sequence[int]) -> Table:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, padding=(0, 1, 0, 0))
    for name, width in zip(headings, widths, strict=True):
        table.add_column(Text(name), overflow="fold", max_width=width)
    for row in rows:
        table.add_row(*map(Text, row))
    return table


def _as_lists(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> Table:
    table = Table.grid(padding=(0, _GAP))
    table.add_column(style="bold", overflow="fold")
    table.add_column(overflow="fold")
    for row in rows:
        for name, text in zip(headings, row, strict=True):
            if text:
                table.add_row(Text(name.replace("\n", " ")), Text(text))
        table.add_row()
    return table


def laid_out(headings: Sequence[str], rows: Sequence[Sequence[str]], room: int) -> Table:
    """`rows` under `headings`. If `room` characters are too few for that, each row becomes a list of its cells."""
    widths = _widths(zip(headings, *rows, strict=True), room)
    if widths is None:
        return _as_lists(headings, rows)
    return _as_columns(headings, rows, widths)
