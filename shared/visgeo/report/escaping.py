"""Keeps text from users and models as text, in each format that we write."""

import re

from visgeo.errors import printable

_MARKDOWN_MARKS = re.compile(r"[\\`*_\[\]|~$#!]")
# A code host would turn these into a tag, a mention or a link.
_MARKDOWN_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", "@": "&#64;"})


def markdown(text: str) -> str:
    """Escapes `text` so that it stays plain text in one cell of a Markdown table."""
    return _MARKDOWN_MARKS.sub(r"\\\g<0>", printable(text)).translate(_MARKDOWN_ENTITIES)


def markdown_table(headings: list[str], rows: list[list[str]]) -> str:
    """Writes a Markdown table of plain-text `headings` and `rows`."""
    lines = ["| " + " | ".join(map(markdown, row)) + " |" for row in (headings, *rows)]
    lines.insert(1, "|" + "---|" * len(headings))
    return "\n".join(lines) + "\n"


_LATEX = {mark: "\\" + mark for mark in "#$%&_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
    "…": r"\ldots{}",
    # After the end of a row, these would be read as its options.
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
}
_NOT_IN_DEFAULT_FONTS = "ÐÞðþ"
_LONGEST_WORD = 12
_PART_OF_WORD = re.compile(r"[^/_]{1,6}[/_]?|[/_]")


def _latex_character(character: str) -> str:
    if character.isascii() or ("À" <= character <= "ÿ" and character not in _NOT_IN_DEFAULT_FONTS):
        return _LATEX.get(character, character)
    return _LATEX.get(character, f"{{[}}U+{ord(character):04X}{{]}}")


def latex(text: str) -> str:
    """Escapes `text` for pdflatex. A character that its default fonts lack is written as its code."""
    return re.sub("-(?=-)", "-{}", "".join(map(_latex_character, printable(text))))


def latex_in_column(text: str) -> str:
    """Escapes `text` for a narrow `p` column, where it is set ragged and a long word may break."""
    words = []
    for word in re.split(r"(?<=[ -])(?!-)", printable(text)):
        if len(word.rstrip(" -")) > _LONGEST_WORD:
            words.append(r"\allowbreak{}".join(map(latex, _PART_OF_WORD.findall(word))))
        else:
            words.append(latex(word))
    return r"\raggedright " + "".join(words)


def csv_cell(text: str) -> str:
    """Escapes `text` so that no spreadsheet takes it for a formula."""
    text = printable(text)
    if text.lstrip().startswith(("=", "+", "-", "@")):
        return "'" + text
    return text
