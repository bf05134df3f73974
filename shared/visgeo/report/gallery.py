"""Chooses the rollouts that a page shows, and gathers what their cards hold."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product, zip_longest

import numpy as np

from visgeo.analysis.summary import Summary
from visgeo.answers.reasoning import answer_span
from visgeo.errors import VisgeoError
from visgeo.report.cards.episode import ShownEpisode, episode_of
from visgeo.rollouts import STATUSES, Rollout
from visgeo.runs.grading import checked_rollout, is_viewable
from visgeo.sampling import digest, shuffled
from visgeo.stats.estimates import Floats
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
    cause: str

    def bare(self) -> "Shown":
        """The same without pictures, for a page that has no room for them."""
        text = f"{self.card.text} Report the run by itself to see all of this rollout.".strip()
        return replace(self, rollout=self.rollout.model_copy(update={"turns": []}), card=Card(text=text))

    @property
    def key(self) -> str:
        """What a link calls the rollout within its run. It comes from its content, and not from its place."""
        return digest(self.rollout.id, self.rollout.number, self.rollout.reply)[:10]

    def episode(self) -> ShownEpisode:
        """The turns of a rollout that had tools, with their pictures."""
        return episode_of(self.rollout)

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
            texts["Reasoning"] = "\n".join(filter(None, parts))
            if reply[start:end].strip():
                texts["Reply"] = reply[start:end]
            elif rollout.cut_off:
                texts["Reply"] = "(None: the model was cut off at the token limit.)"
            else:
                texts["Reply"] = "(The reply is empty.)"
        return {title: text for title, text in texts.items() if text}


class Gallery:
    """All rollouts of a summary, by their index in it."""

    def __init__(self, summary: Summary) -> None:
        self._summary = summary
        self._statuses = np.asarray(summary.rollouts.statuses)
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
        filters = ["right" if self._passed[index] else "wrong"]
        if status != "answered":
            filters.append(status)
        return filters

    def totals(self) -> dict[str, int]:
        """How many rollouts of the whole run each choice of `CAUSE:FILTER|CATEGORY` holds. No part means all."""
        alike: Counter[tuple[tuple[str, ...], ...]] = Counter()
        for index, categories in enumerate(self._summary.rollouts.categories):
            cause = self._summary.causes.name_at(index)
            alike[("", f"{cause}:"), ("", *self._filters(index)), ("", *categories)] += 1
        totals: Counter[str] = Counter()
        for parts, count in alike.items():
            for choice in product(*parts):
                totals["{}{}|{}".format(*choice)] += count
        return totals

    def most_telling_first(self) -> list[int]:
        """The indices of the rollouts to show, with the worst of each cause first, and then of each category.

        Then kinds take turns, so that any prefix has them all.
        """
        drawn = shuffled(len(self._statuses), seed=0)
        by_cause: dict[str, list[int]] = defaultdict(list)
        failing: dict[str, list[int]] = defaultdict(list)
        by_filter: dict[str, list[int]] = defaultdict(list)
        for index in drawn[np.argsort(self._rewards[drawn], kind="stable")].tolist():
            filters = self._filters(index)
            queues = [by_cause[self._summary.causes.name_at(index)], by_filter[filters[-1]]]
            if "wrong" in filters:
                queues += [failing[category] for category in self._summary.rollouts.categories[index]]
            for queue in queues:
                if len(queue) < MAX_CARDS:
                    queue.append(index)
        turns = zip_longest(*by_cause.values(), *failing.values(), *by_filter.values(), drawn[:MAX_CARDS].tolist())
        indices = []
        for turn in turns:
            indices += [index for index in turn if index is not None]
        return list(dict.fromkeys(indices))[:MAX_CARDS]

    def best(self) -> int:
        """The best rollout whose truth is not empty or 0, since that would show nothing. Failing that, the best."""
        summary = self._summary
        best_first = np.argsort(-self._rewards, kind="stable")[: min(len(summary.rows), MAX_CARDS)].tolist()
        for index in best_first:
            if summary.run.rollout_at(summary.rollouts.positions[index]).truth:
                return index
        return best_first[0]

    def rollouts_of(self, example_id: str) -> tuple[list[int], Floats]:
        """The scored rollouts of an example and their rewards, from the worst to the best."""
        own = np.flatnonzero(self._examples == self._summary.examples.numbers[example_id])
        own = own[np.argsort(self._rewards[own], kind="stable")]
        return own.tolist(), self._rewards[own]

    def shown(self, index: int) -> Shown:
        """Reads the rollout at `index` from the run, and draws its card."""
        summary, position = self._summary, self._summary.rollouts.positions[index]
        rollout = checked_rollout(summary.run, summary.run.rollout_at(position))
        try:
            card = summary.view.card(rollout) if is_viewable(rollout) else Card()
        except VisgeoError as error:
            card = Card(text=f"This rollout can't be drawn: {error}")
        categories = list(summary.rollouts.categories[index] or filter(None, [card.category]))
        reward = None if rollout.error is not None else float(self._rewards[index])
        return Shown(position, rollout, card, reward, self._filters(index), categories, summary.causes.name_at(index))

    def sample(self) -> Iterator[Shown]:
        """The rollouts to show, the most telling first. Each is read only when it is asked for."""
        return map(self.shown, self.most_telling_first())


def rollouts_that_differ(first: Gallery, second: Gallery, example_id: str) -> tuple[int, int]:
    """A rollout of an example from each run, which together show why one run has the higher mean.

    Worst is set against worst and best against best, and the pair with the widest gap in that direction is taken.
    """
    (in_first, first_rewards), (in_second, second_rewards) = (run.rollouts_of(example_id) for run in (first, second))
    # Runs may have different numbers of rollouts, so both are stretched to one length.
    places = np.arange(len(in_first) * len(in_second))
    first_places, second_places = places // len(in_second), places // len(in_first)
    gaps = first_rewards[first_places] - second_rewards[second_places]
    widest = (gaps * np.sign(gaps.mean())).argmax()
    return in_first[first_places[widest]], in_second[second_places[widest]]
