"""Chooses the rollouts that a page shows, and gathers what their cards hold."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import zip_longest

import numpy as np

from visgeo.errors import VisgeoError
from visgeo.reasoning import answer_span
from visgeo.rollouts import STATUSES, Rollout
from visgeo.runs.grading import is_viewable
from visgeo.runs.summary import Summary, usable
from visgeo.sampling import shuffled
from visgeo.view import Card

MAX_CARDS = 300
# The choices of the gallery's filter.
FILTERS = {
    "wrong": "not passed",
    "right": "passed",
    "unreadable": "unreadable",
    "cut_off": "cut off",
    "api_error": "API errors",
}

_API_ERROR = STATUSES.index("api_error")


@dataclass(frozen=True)
class Shown:
    """A rollout with its card."""

    position: int
    rollout: Rollout
    card: Card
    reward: float | None
    filters: list[str]
    categories: list[str]

    def texts(self) -> dict[str, str]:
        """What was asked and answered, by heading. Reasoning stands apart, wherever the model put it."""
        rollout, reply = self.rollout, self.rollout.reply
        system = rollout.provenance.arguments.get("system_prompt")
        texts = {"System prompt": str(system or ""), "Prompt": rollout.prompt}
        if rollout.error is not None:
            texts["Error"] = rollout.error
        else:
            start, end = answer_span(reply, bool(rollout.options.get("starts_in_think")))
            parts = rollout.completion.reasoning, reply[:start], reply[end:]
            nothing = (
                "(None: the model was cut off at the token limit.)" if rollout.cut_off else "(The reply is empty.)"
            )
            texts["Reasoning"] = "\n".join(filter(None, parts))
            texts["Reply"] = reply[start:end] if reply[start:end].strip() else nothing
        return {title: text for title, text in texts.items() if text}


class Gallery:
    """All rollouts of a summary, by their index in it."""

    def __init__(self, summary: Summary) -> None:
        self._summary = summary
        self._statuses = np.asarray(summary.statuses)
        scored = self._statuses != _API_ERROR
        self._rewards = np.full(len(scored), np.nan)
        self._passed = np.zeros(len(scored), bool)
        self._examples = np.full(len(scored), -1)
        if scored.any():
            self._rewards[scored], self._passed[scored] = summary.rows["reward"], summary.passed
            self._examples[scored] = summary.rows.example

    def _filters(self, index: int) -> list[str]:
        status = STATUSES[self._statuses[index]]
        if status == "api_error":
            return [status]
        outcome = "right" if self._passed[index] else "wrong"
        return [outcome] if status == "answered" else [outcome, status]

    def totals(self) -> dict[str, int]:
        """How many rollouts of the whole run each choice of `FILTER|CATEGORY` holds. An empty part means all."""
        totals: Counter[str] = Counter()
        for index, categories in enumerate(self._summary.categories):
            for choice in ("", *self._filters(index)):
                totals.update(f"{choice}|{category}" for category in ("", *categories))
        return totals

    def most_telling_first(self) -> list[int]:
        """Each category's worst failure comes first. Then kinds take turns, so that any prefix has them all."""
        drawn = shuffled(len(self._statuses), seed=0)
        failing: dict[str, list[int]] = defaultdict(list)
        by_filter: dict[str, list[int]] = defaultdict(list)
        for index in drawn[np.argsort(self._rewards[drawn], kind="stable")].tolist():
            filters = self._filters(index)
            queues = [by_filter[filters[-1]]]
            if "wrong" in filters:
                queues += [failing[category] for category in self._summary.categories[index]]
            for queue in queues:
                if len(queue) < MAX_CARDS:
                    queue.append(index)
        turns = zip_longest(*failing.values(), *by_filter.values(), drawn[:MAX_CARDS].tolist())
        return list(dict.fromkeys(index for turn in turns for index in turn if index is not None))[:MAX_CARDS]

    def typical_of(self, example_id: str) -> int:
        """The rollout of an example whose reward is nearest to the example's mean."""
        own = np.flatnonzero(self._examples == self._summary.example_ids[example_id])
        return int(own[np.abs(self._rewards[own] - self._rewards[own].mean()).argmin()])

    def shown(self, index: int) -> Shown:
        summary, position = self._summary, self._summary.positions[index]
        rollout = usable(summary.run, summary.run.rollout_at(position))
        try:
            card = summary.view.card(rollout) if is_viewable(rollout) else Card()
        except VisgeoError as error:
            card = Card(text=f"This rollout can't be drawn: {error}")
        categories = list(summary.categories[index] or filter(None, [card.category]))
        reward = None if rollout.error is not None else float(self._rewards[index])
        return Shown(position, rollout, card, reward, self._filters(index), categories)

    def sample(self) -> Iterator[Shown]:
        return map(self.shown, self.most_telling_first())
