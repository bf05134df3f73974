"""Files of replies as a model."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from visgeo.errors import VisgeoError, brief, log, suggestion
from visgeo.examples import Example
from visgeo.models import chat
from visgeo.models.base import Model, Request, Task
from visgeo.models.replies.custom_ids import prompt_hash
from visgeo.models.replies.rows import Row, read_rows
from visgeo.models.replies.sheet import spelled
from visgeo.rollouts import Completion, Rollout

Slots = dict[int, Row]  # the rows of one example, by the number of their rollout


def _text_of(row: Row) -> str | None:
    return None if row.error else chat.text_of(row.body)


def _place_batch_row(row: Row, slots: Slots) -> None:
    """Output may hold a failed request and its retry in either order, or one line twice."""
    assert row.request is not None
    held = slots.get(row.request.number)
    if held is None or held.error:
        slots[row.request.number] = row
    elif not row.error and _text_of(row) != _text_of(held):
        raise VisgeoError(
            f"{row.where}: {held.where} has another reply to the same request, {brief(str(row.request))}. "
            "Remove one of the two lines."
        )


def _place_plain_row(row: Row, slots: Slots, rollouts: int) -> None:
    """A row takes the first free slot. Once all `rollouts` are taken, it is the retry of a failed one."""
    free = 0
    while free in slots:
        free += 1
    failed = [number for number, held in slots.items() if held.error]
    if free < rollouts:
        slots[free] = row
    elif not row.error:
        slots[failed[0] if failed else free] = row


def _indices_by_id(task: Task) -> dict[str, int]:
    """The index of each example, past -n too. An odd id is also found as a sheet spells it."""
    split = task.loaded.examples(task.examples.info["subset"]).split
    indices = {split.id_at(index): index for index in range(split.count)}
    for example_id, index in list(indices.items()):
        indices.setdefault(spelled(example_id), index)
    return indices


def _ids_by_hash(task: Task) -> dict[str, list[str]]:
    ids = defaultdict(list)
    for example in task.examples:
        ids[prompt_hash(task, example)].append(example.id)
    return ids


def _refuse_other_question(row: Row, task: Task, example: Example) -> None:
    if row.request is not None and not row.request.is_for(task, example):
        raise VisgeoError(f"{row.where}: the request was made with other arguments. Give the same -a as then.")
    if row.prompt_hash is not None and row.prompt_hash != prompt_hash(task, example):
        raise VisgeoError(
            f"{row.where}: the prompt file was written with other arguments, or for another id. "
            "Give the same -a as then, and keep each row's cells together."
        )


class Replies(Model):
    """Matches every row of the files `paths` to a rollout of `tasks` at once, so that a bad file changes nothing."""

    kind = "replies"

    def __init__(self, name: str, paths: Sequence[Path], tasks: Sequence[Task]) -> None:
        super().__init__(name)
        self._file_names = ", ".join(path.name for path in paths)
        self._tasks = {task.name: task for task in tasks}
        self._slots: dict[tuple[str, str], Slots] = defaultdict(dict)  # by entry and example
        self._saved: set[tuple[str, str, int]] = set()  # the slots whose rows the folder holds already
        self._indices: dict[str, dict[str, int]] = {}
        self._ids_by_hash: dict[str, dict[str, list[str]]] = {}
        for task in tasks:
            self._indices[task.name] = _indices_by_id(task)
        for path in {path.resolve(): path for path in paths}.values():
            self._read(path)
        self._refuse_extra_rollouts()

    def _read(self, path: Path) -> None:
        past_the_limit = 0
        for saved_row in read_rows(path):
            row = self._with_id_restored(saved_row)
            task = self._task_of(row)
            index = self._indices[task.name][row.example]
            if index >= len(task.examples):
                past_the_limit += row.error is None
                continue
            example = task.examples[index]
            _refuse_other_question(row, task, example)
            if row.request is None:
                _place_plain_row(row, self._slots[task.name, example.id], task.rollouts)
            else:
                _place_batch_row(row, self._slots[task.name, example.id])
        if past_the_limit:
            log.warning("%d replies in %s are for examples past -n, and are left out.", past_the_limit, path)

    def _with_id_restored(self, row: Row) -> Row:
        """A spreadsheet saves an id such as 007 or 28,10 as another number. The prompt file tells which it was."""
        entry = row.entry or ""
        if row.prompt_hash is None or entry not in self._tasks or row.example in self._indices[entry]:
            return row
        if entry not in self._ids_by_hash:
            self._ids_by_hash[entry] = _ids_by_hash(self._tasks[entry])
        ids = self._ids_by_hash[entry].get(row.prompt_hash, [])
        return replace(row, example=ids[0]) if len(ids) == 1 else row

    def _task_of(self, row: Row) -> Task:
        names = list(self._tasks)
        if row.entry is not None:
            of_environment = [name for name in names if self._tasks[name].loaded.benchmark.name == row.entry]
            names = [row.entry] if row.entry in self._tasks else of_environment
            if not names:
                way_out = suggestion(row.entry, self._tasks)
                raise VisgeoError(f"{row.where}: the suite has no entry {brief(row.entry)}. {way_out}")
        having = [name for name in names if row.example in self._indices[name]]
        if not having:
            raise VisgeoError(
                f"{row.where}: unknown id {brief(row.example)}. Give the suite and -a that the replies were made for; "
                f"its ids look like {next(iter(self._indices[names[0]]))!r}."
            )
        if len(having) > 1:
            raise VisgeoError(
                f"{row.where}: the id {brief(row.example)} is in several entries ({', '.join(having)}). "
                "Name one in a column called entry."
            )
        return self._tasks[having[0]]

    def _refuse_extra_rollouts(self) -> None:
        """The error names an -r that is enough for all the files."""
        for (entry, example), slots in self._slots.items():
            rollouts = self._tasks[entry].rollouts
            if max(slots) >= rollouts:
                enough = 1 + max(max(others) for others in self._slots.values())
                raise VisgeoError(
                    f"{slots[max(slots)].where}: {brief(example)} has more than {rollouts} reply(s). "
                    f"Remove the extra ones, or give -r {enough}."
                )

    def method(self, task: Task) -> dict[str, str]:
        """Records the names of the files that the replies came from."""
        return {"replies_from": self._file_names}

    def confirm(self, task: Task, saved: Rollout) -> None:
        """Plain rows come in any order. So the row of a `saved` reply moves to its slot, and no other slot gets it."""
        slots = self._slots.get((task.name, saved.id), {})
        own = slots.get(saved.number)
        if own is None or _text_of(own) != saved.reply:
            number = self._unclaimed_row_of(task, saved)
            if number is not None:
                slots[saved.number] = slots.pop(number)
                if own is not None:
                    slots[number] = own
            elif own is not None and not own.error:
                raise VisgeoError(
                    f"{own.where}: the folder holds another reply of {self.name} to {brief(saved.id)}. "
                    "Give these replies another name with -m, or another folder with -o."
                )
        self._saved.add((task.name, saved.id, saved.number))

    def _unclaimed_row_of(self, task: Task, saved: Rollout) -> int | None:
        """The slot of a plain row with the reply of `saved`, which stands for no other saved rollout."""
        for number, row in self._slots.get((task.name, saved.id), {}).items():
            is_free = row.request is None and (task.name, saved.id, number) not in self._saved
            if is_free and _text_of(row) == saved.reply:
                return number
        return None

    def reply(self, task: Task, request: Request) -> Completion:
        """The reply that the files hold for `request`, or an error if they hold none."""
        row = self._slots.get((task.name, request.example.id), {}).get(request.number)
        if row is None:
            return Completion(error=f"{self._file_names} holds no reply to this example.")
        if row.error:
            return Completion(error=row.error)
        return chat.read_body(row.body, task, request)
