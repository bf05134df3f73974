"""A file of replies as a model."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from visgeo.errors import VisgeoError, brief, log, suggestion
from visgeo.models import chat
from visgeo.models.base import Model, Request, Task
from visgeo.models.batch import question_hash
from visgeo.models.reply_files import Row, read_rows
from visgeo.rollouts import Completion, Rollout


class Replies(Model):
    """Matches every row of the file `path` to a rollout of `tasks` at once, so that a bad file changes nothing."""

    kind = "replies"

    def __init__(self, name: str, path: Path, tasks: Sequence[Task]) -> None:
        super().__init__(name)
        self._path = path
        self._tasks = {task.name: task for task in tasks}
        self._rows: dict[tuple[str, str, int], Row] = {}
        self._indices: dict[str, dict[str, int]] = {}
        for task in tasks:
            split = task.loaded.examples(task.examples.info["subset"]).split
            self._indices[task.name] = {split.id_at(index): index for index in range(split.count)}
        past_the_limit = 0
        for row in read_rows(path):
            task = self._task_of(row)
            index = self._indices[task.name][row.example]
            if index < len(task.examples):
                self._place(row, task, index)
            else:
                past_the_limit += 1
        if past_the_limit:
            log.warning("%d replies in %s are for examples past -n, and are left out.", past_the_limit, path)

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

    def _place(self, row: Row, task: Task, index: int) -> None:
        if row.request and row.request.question != question_hash(task.examples[index]):
            raise VisgeoError(f"{row.where}: the request was made with other arguments. Give the same -a as then.")
        numbers = [row.request.number] if row.request else range(task.rollouts)
        slots = [(task.name, row.example, number) for number in numbers if number < task.rollouts]
        free = [slot for slot in slots if slot not in self._rows]
        # A file may hold a failed request and its retry, in either order.
        failed = [slot for slot in slots if slot in self._rows and self._rows[slot].error]
        if free or failed:
            self._rows[(free + failed)[0]] = row
        elif not slots or not row.error:
            raise VisgeoError(
                f"{row.where}: {brief(row.example)} has more than {task.rollouts} reply(s). "
                "Remove the repeats, or give the number of rollouts with -r."
            )

    def method(self, task: Task) -> dict[str, Any]:
        return {"replies_from": self._path.name}

    def confirm(self, task: Task, saved: Rollout) -> None:
        rows = [self._rows.get((task.name, saved.id, number)) for number in range(task.rollouts)]
        if saved.number >= len(rows) or (own := rows[saved.number]) is None or own.error:
            return
        request = Request(task.examples[self._indices[task.name][saved.id]], saved.number)
        given = [chat.read_body(row.body, task, request).text for row in rows if row and not row.error]
        if saved.reply not in given:
            raise VisgeoError(
                f"{own.where}: the folder holds another reply of {self.name} to {brief(saved.id)}. "
                "Give these replies another name with -m, or another folder with -o."
            )

    def reply(self, task: Task, request: Request) -> Completion:
        row = self._rows.get((task.name, request.example.id, request.number))
        if row is None:
            return Completion(error=f"{self._path.name} holds no reply to this example.")
        return Completion(error=row.error) if row.error else chat.read_body(row.body, task, request)
