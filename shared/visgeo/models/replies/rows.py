"""Reads a file of replies that were made elsewhere: Batch output, JSONL or CSV."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from visgeo.errors import Problems, VisgeoError, brief
from visgeo.files import json_records, read_text
from visgeo.inputs.delimited import find_header, first_cells
from visgeo.inputs.tables import column_named
from visgeo.models import chat
from visgeo.models.replies import sheet
from visgeo.models.replies.custom_ids import CustomId
from visgeo.models.replies.envelopes import UnknownEnvelope, as_chat_completion, envelope_in
from visgeo.redaction import without_evident_keys

_ID_NAMES = ("id", "example_id")
REPLY_NAMES = ("reply", "response", "completion", "output")
_WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".numbers")


@dataclass(frozen=True)
class Row:
    """One reply, as the body of a chat completion, or the reason why there is none."""

    where: str
    example: str
    entry: str | None = None
    body: Any = None
    error: str | None = None
    request: CustomId | None = None  # of a row of Batch output
    prompt_hash: str | None = None  # of a row of a folder's sheet


def _batch_row(record: Mapping[str, Any], where: str) -> Row:
    if "body" in record and "response" not in record:
        raise VisgeoError(f"{where}: this is a request. Run the batch, and name its output file.")
    request = CustomId.parse(str(record["custom_id"]))
    if request is None:
        raise VisgeoError(f"{where}: unknown custom_id {brief(record['custom_id'])}. Keep those of `visgeo requests`.")
    response = record.get("response") or {}
    is_response = isinstance(response, dict) and (not response or response.keys() & {"body", "status_code"})
    if not record.get("error") and not (is_response and "response" in record):
        raise VisgeoError(f"{where}: the row has neither a response with a body, nor an error. Name Batch output.")
    if record.get("error") or str(response.get("status_code", 200)) != "200" or not response.get("body"):
        cause = without_evident_keys(repr(record.get("error") or response))[:300]
        return Row(where, request.example, request.entry, error=f"The request failed: {cause}", request=request)
    body = as_chat_completion(response["body"])
    return Row(where, request.example, request.entry, body, chat.error_in(body), request)


def _name_in(cell: Any) -> str:
    """A spreadsheet keeps an id such as =1 as text by a leading apostrophe."""
    return str(cell).strip().removeprefix("'")


def _plain_row(record: Mapping[str, Any], where: str) -> Row:
    def cell(*names: str) -> Any:
        column = column_named(record, *names)
        return None if column is None else record[column]

    example, reply, error = cell(*_ID_NAMES), cell(*REPLY_NAMES), cell("error")
    if example is None or not (column_named(record, *REPLY_NAMES) or error):
        raise VisgeoError(f"{where}: a row needs id and reply, and has {brief(list(record))}. Rename or add them.")
    example, entry = _name_in(example), _name_in(cell("entry") or "") or None
    if error or reply is None:
        return Row(where, example, entry, error=str(error or "The row holds no reply."))
    reply = envelope_in(reply)
    is_whole_row = (isinstance(record.get("output"), list) and "status" in record) or record.get("done") is False
    if is_whole_row:  # the API's object, with our id put into it
        reply = dict(record)
    elif not isinstance(reply, dict | list):
        reply = {"content": str(reply)}
    body = as_chat_completion(reply)
    error = chat.error_in(body)
    if error is None:  # the row's own columns fill in what the reply does not say
        choice = body["choices"][0]
        choice["finish_reason"] = choice.get("finish_reason") or cell("finish_reason", "done_reason", "stop_reason")
        choice["message"].setdefault("reasoning_content", cell("reasoning", "reasoning_content", "thinking"))
    return Row(where, example, entry, body, error or chat.error_in(body))


def _sheet_row(record: Mapping[str, Any], where: str, prompt_file: Any) -> Row:
    """A sheet starts with every reply blank, so there a blank one is missing, and not a model's empty reply."""
    row = replace(_plain_row(record, where), prompt_hash=sheet.hash_in(str(prompt_file)))
    if not row.example and row.prompt_hash is None:
        raise VisgeoError(
            f"{where}: the row has no id. A pasted reply may have spread over several rows, and over other replies. "
            "Paste each into its cell's formula bar."
        )
    if row.error is not None:
        return row
    reason = sheet.why_no_reply(str(record[str(column_named(record, *REPLY_NAMES))]))
    return row if reason is None else replace(row, body=None, error=reason)


def _row(record: Any, where: str) -> Row:
    if not isinstance(record, dict):
        raise VisgeoError(f'{where}: a row is not an object. Write it as {{"id": …, "reply": …}}.')
    if "custom_id" in record:
        return _batch_row(record, where)
    prompt_column = column_named(record, "prompt_file")
    if prompt_column:
        return _sheet_row(record, where, record[prompt_column])
    return _plain_row(record, where)


def csv_records(path: Path, text: str) -> Iterator[tuple[int, dict[str, Any]]]:
    """The cells of each row of a CSV of replies by their column, with the row's line. `text` is that of `path`."""
    file = find_header(path, text, lambda names: column_named(names, *_ID_NAMES) and column_named(names, *REPLY_NAMES))
    if file is None:
        raise VisgeoError(f"{path}:1: the columns id and reply are needed; found {brief(first_cells(text))}. Add them.")
    problems = Problems()
    for line, cells in file.rows(1, problems, first_is_text=not column_named(file.header[:1], *_ID_NAMES)):
        yield line, dict(zip(file.header, cells, strict=False))
    if problems.errors:
        raise VisgeoError(str(problems.errors[0]))


def text_of_replies(path: Path) -> str:
    """The text of a file that --replies names. Raises if it is empty, or begins with what its format does not allow."""
    if (path / sheet.FILE_NAME).is_file():
        raise VisgeoError(f"{path} is a folder. Name its file of replies, {path / sheet.FILE_NAME}.")
    if path.suffix.lower() in _WORKBOOK_SUFFIXES:
        raise VisgeoError(f"{path} is a spreadsheet's own format. Save it as CSV, and name that file.")
    text = read_text(path)
    start = text.lstrip()
    if not start:
        raise VisgeoError(f"{path} is empty. Name the file that holds the replies.")
    if start.startswith("```"):
        raise VisgeoError(f"{path} stands in a Markdown code fence. Remove the two lines with ```.")
    if start.startswith(("//", "/*", "#")) and path.suffix.lower() in (".json", ".jsonl"):
        raise VisgeoError(f"{path} begins with a comment, which JSON does not allow. Remove it.")
    return text


def read_rows(path: Path) -> Iterator[Row]:
    """Each reply in the file `path`, whose content shows its format."""
    text = text_of_replies(path)
    records = json_records(text, path) if text.lstrip()[:1] in ("{", "[") else csv_records(path, text)
    for line, record in records:
        where = f"{path}:{line}"
        try:
            yield _row(record, where)
        except UnknownEnvelope as error:
            raise VisgeoError(f"{where}: {error}") from None
