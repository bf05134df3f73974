"""Reads a file of replies that were made elsewhere: Batch output, JSONL or CSV."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from visgeo.errors import Problems, VisgeoError, brief
from visgeo.files import json_records, read_text
from visgeo.inputs.delimited import find_header, first_cells
from visgeo.inputs.tables import column_named
from visgeo.models.batch import CustomId

_ID_NAMES = ("id", "example_id")
_REPLY_NAMES = ("reply", "response", "completion", "output")


@dataclass(frozen=True)
class Row:
    """One reply, as the body of a chat completion, or the reason why there is none."""

    where: str
    example: str
    entry: str | None = None
    body: Any = None
    error: str | None = None
    request: CustomId | None = None  # of a row of Batch output


def _batch_row(record: Mapping[str, Any], where: str) -> Row:
    if "body" in record and "response" not in record:
        raise VisgeoError(f"{where}: this is a request. Run the batch, and name its output file.")
    request = CustomId.parse(str(record["custom_id"]))
    if request is None:
        raise VisgeoError(f"{where}: unknown custom_id {brief(record['custom_id'])}. Keep those of `visgeo requests`.")
    response = record.get("response")
    response = response if isinstance(response, dict) else {}
    error = None
    if record.get("error") or response.get("status_code", 200) != 200 or not response.get("body"):
        error = f"The request failed: {brief(record.get('error') or response, 300)}"
    return Row(where, request.example, request.entry, response.get("body"), error, request)


def _plain_row(record: Mapping[str, Any], where: str) -> Row:
    def cell(*names: str) -> Any:
        column = column_named(record, *names)
        return None if column is None else record[column]

    example, reply, error = cell(*_ID_NAMES), cell(*_REPLY_NAMES), cell("error")
    if example is None or not (column_named(record, *_REPLY_NAMES) or error):
        raise VisgeoError(f"{where}: a row needs id and reply, and has {brief(list(record))}. Rename or add them.")
    # A spreadsheet keeps an id such as -28,42 as text by a leading apostrophe.
    example = str(example).strip().removeprefix("'")
    entry = str(cell("entry") or "").strip() or None
    if error or reply is None:
        return Row(where, example, entry, error=str(error or "The row holds no reply."))
    if isinstance(reply, list) and reply and isinstance(reply[-1], dict) and "role" in reply[-1]:
        reply = reply[-1]
    if not isinstance(reply, dict):
        content = reply if isinstance(reply, str | list) else str(reply)
        reply = {"content": content, "reasoning_content": cell("reasoning", "reasoning_content")}
    body = reply if "choices" in reply else {"choices": [{"message": reply, "finish_reason": cell("finish_reason")}]}
    return Row(where, example, entry, body)


def _csv_records(path: Path, text: str) -> Iterator[tuple[int, dict[str, Any]]]:
    file = find_header(path, text, lambda names: column_named(names, *_ID_NAMES) and column_named(names, *_REPLY_NAMES))
    if file is None:
        raise VisgeoError(f"{path}:1: the columns id and reply are needed; found {brief(first_cells(text))}. Add them.")
    problems = Problems()
    for line, cells in file.rows(1, problems):
        yield line, dict(zip(file.header, cells, strict=False))
    if problems.errors:
        raise VisgeoError(str(problems.errors[0]))


def read_rows(path: Path) -> Iterator[Row]:
    """Each reply in the file `path`, whose content shows its format."""
    text = read_text(path)
    records = json_records(text, path) if text.lstrip()[:1] in ("{", "[") else _csv_records(path, text)
    for line, record in records:
        where = f"{path}:{line}"
        if not isinstance(record, dict):
            raise VisgeoError(f'{where}: a row is not an object. Write it as {{"id": …, "reply": …}}.')
        yield _batch_row(record, where) if "custom_id" in record else _plain_row(record, where)
