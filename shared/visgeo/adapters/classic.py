"""Any benchmark as a `verifiers.SingleTurnEnv`."""

import asyncio
import json
import threading
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from typing import Any

import numpy as np
import pyarrow as pa
import verifiers as vf
from datasets import Dataset
from datasets.fingerprint import Hasher
from verifiers.utils.message_utils import normalize_messages

from visgeo.adapters import classic_clients
from visgeo.adapters.classic_rubric import BenchmarkRubric, make_parser
from visgeo.adapters.turns import take_turn
from visgeo.answers import split_off_reasoning
from visgeo.benchmark import Benchmark, LoadedBenchmark
from visgeo.episodes import Episode
from visgeo.episodes.arguments import with_tools
from visgeo.episodes.toolbox import toolbox_of
from visgeo.errors import Problems, VisgeoError
from visgeo.examples import Example, Examples, beside_provenance
from visgeo.models.baselines import BASELINES
from visgeo.rollouts import options_for_reply

# Past this, a row only points at its example, so that a set of millions loads at once.
_MAX_FILLED_ROWS = 20_000
_BATCH_ROWS = 5_000
# Rollouts of one example run close together, and share its encoded image.
_CACHED_EXAMPLES = 512
# Our keys in a rollout's state.
_EPISODE, _NEXT_MESSAGES = "visgeo_episode", "visgeo_next_messages"


def load_environment(benchmark: Benchmark, **arguments: Any) -> vf.SingleTurnEnv:
    """Opens `benchmark` with `arguments`, as an environment for verifiers."""
    return BenchmarkEnv(benchmark.open(arguments))


def _origin_of(info: dict[str, Any]) -> tuple[str, str, int]:
    return info["source"], info["revision"], info["scoring_version"]


def _pointer_rows(info: dict[str, Any], chosen: Sequence[int]) -> Dataset:
    start = json.dumps(info)[:-1]
    placeholder = [{"role": "user", "content": "(filled in for each rollout)"}]

    def batch(indices: Sequence[int]) -> pa.RecordBatch:
        pointers = [f'{start}, "index": {index}}}' for index in indices]
        return pa.record_batch(
            {"prompt": [placeholder] * len(indices), "answer": [""] * len(indices), "info": pointers}
        )

    starts = range(0, len(chosen), _BATCH_ROWS)
    table = pa.Table.from_batches(batch(chosen[at : at + _BATCH_ROWS]) for at in starts)
    # Left to itself, datasets would copy the whole table to hash it.
    return Dataset(table, fingerprint=Hasher.hash([start, chosen]))


def _has_pointer_rows(examples: Examples) -> bool:
    return len(examples) > _MAX_FILLED_ROWS or examples.split.is_costly


def _rows(examples: Examples) -> Dataset:
    """Rows hold no image: `setup_state` adds it to the rollouts that are run."""
    if _has_pointer_rows(examples):
        return _pointer_rows(examples.info, range(len(examples)))
    columns: dict[str, list[Any]] = {"prompt": [], "answer": [], "info": []}
    for index, example in enumerate(examples):
        columns["prompt"].append(example.text_messages())
        columns["answer"].append(json.dumps(example.truth))
        columns["info"].append(
            json.dumps({"id": example.id, **examples.info, **beside_provenance(example.question.facts), "index": index})
        )
    return Dataset.from_dict(columns)


class BenchmarkEnv(vf.SingleTurnEnv):
    """A benchmark as a verifiers environment. Its rows point at examples, which are made for each rollout."""

    def __init__(self, loaded: LoadedBenchmark) -> None:
        self.loaded = loaded
        self._loaded_for = lru_cache(maxsize=4)(self._reload)
        self._example_at: Callable[..., Example] = lru_cache(maxsize=_CACHED_EXAMPLES)(self._find_example)
        self._blind_at = lru_cache(maxsize=_CACHED_EXAMPLES)(self._score_blind)
        self._fitting = threading.Lock()
        self._logprobs = classic_clients.Logprobs() if loaded.wants_probabilities else None
        self._refusals = classic_clients.Refusals()
        parser = make_parser(loaded.benchmark, loaded.config.score_options())
        has_tools = with_tools(loaded.config) is not None
        super().__init__(
            dataset=partial(self._dataset, "train"),
            eval_dataset=partial(self._dataset, loaded.config.subset),
            parser=parser,
            rubric=BenchmarkRubric(loaded.benchmark, loaded.config.score_options(), parser, has_tools),
            tool_defs=[schema["function"] for schema in loaded.config.native_tools()] or None,
            # vf-eval saves these, and loads its worker processes with them.
            env_args=loaded.arguments,
        )

    def _dataset(self, subset: str) -> Dataset:
        return _rows(self.loaded.nonempty(subset))

    def _get_eval_inputs(
        self,
        num_examples: int = -1,
        rollouts_per_example: int = 1,
        shuffle: bool = False,
        shuffle_seed: int | None = None,
    ) -> list[Any]:
        """verifiers would build every row before it takes the first few, which costs gigabytes for millions."""
        examples = self.loaded.nonempty(self.loaded.config.subset)
        if self.eval_dataset is not None or not 0 < num_examples < len(examples) or not _has_pointer_rows(examples):
            return super()._get_eval_inputs(num_examples, rollouts_per_example, shuffle, shuffle_seed)
        chosen = list(range(num_examples))
        if shuffle:  # in the order that `Dataset.shuffle` gives
            chosen = np.random.default_rng(shuffle_seed or 0).permutation(len(examples))[:num_examples].tolist()
        rows = _pointer_rows(examples.info, chosen).add_column("example_id", chosen)
        return self._format_dataset_source(rows).repeat(rollouts_per_example).to_list()

    def build_dataset(self) -> Dataset | None:
        """The train set, or None if the data has no train examples."""
        return super().build_dataset() if self.loaded.examples("train") else None

    def _reload(self, source: str, revision: str) -> LoadedBenchmark:
        pin = {"source": source, "revision": revision if source == "hub" else None}
        return self.loaded.benchmark.open(self.loaded.arguments | pin, Problems())

    def _data_of(self, subset: str, origin: tuple[str, str, int]) -> LoadedBenchmark:
        """A row names its data, so a process that chose other data for source="auto" follows the row."""
        loaded = self.loaded
        if _origin_of(loaded.examples(subset).info) != origin and loaded.config.path is None:
            loaded = self._loaded_for(*origin[:2])
        if _origin_of(loaded.examples(subset).info) != origin:
            raise VisgeoError(
                f"A row is from other data ({origin[0]}, {origin[1]}) than this environment loaded. Start again."
            )
        return loaded

    def _find_example(self, subset: str, index: int, origin: tuple[str, str, int]) -> Example:
        return self._data_of(subset, origin).examples(subset)[index]

    def _score_blind(self, example: Example, origin: tuple[str, str, int]) -> dict[str, Any]:
        with self._fitting:  # the first rollout fits the blind reply, and the others wait for it
            return self._data_of(example.info["subset"], origin).blind_on(example)

    async def setup_state(self, state: vf.State) -> vf.State:
        """Fills in the prompt, picture, truth and info of the example that a rollout's row points at."""
        row = state["info"]
        example = self._example_at(row["subset"], row["index"], _origin_of(row))
        if self.loaded.data.eval.is_costly or example.question.picture is not None:
            messages = await asyncio.to_thread(example.messages)
        else:
            messages = example.messages()
        if row.get("id") not in (None, example.id):
            raise VisgeoError(f"Row {row['id']} was made with other arguments than this environment has. Use one set.")
        state[_EPISODE] = Episode(lambda: messages, toolbox_of(example))
        state["prompt"] = normalize_messages(state[_EPISODE].messages)
        state["answer"] = json.dumps(example.truth)
        # In an EnvGroup, rows come padded with the other environments' keys.
        routing = {key: row[key] for key in ("index", "fallback", "env_id") if key in row}
        if self.loaded.data.eval.is_costly:  # verifiers restarts a worker whose event loop stalls for 30 seconds
            blind = await asyncio.to_thread(self._blind_at, example, _origin_of(row))
        else:
            blind = self._blind_at(example, _origin_of(row))
        state["info"] = example.info | routing | {"arguments": self.loaded.arguments, "blind": blind}
        return state

    async def add_model_response(self, state: vf.State, prompt_messages: vf.Messages, response: vf.Response) -> None:
        """Hands the model's message to the episode, which carries out its calls."""
        await super().add_model_response(state, prompt_messages, response)
        cost: dict[str, Any] = {"cut_off": bool(response.message.is_truncated)}
        if state["timing"].model.spans:
            cost["seconds"] = state["timing"].model.spans[-1].duration
        if response.usage:
            cost |= {"input_tokens": response.usage.prompt_tokens, "output_tokens": response.usage.completion_tokens}
        message = classic_clients.message_in(response)
        state[_NEXT_MESSAGES] = await take_turn(state[_EPISODE], message, state["info"], **cost)

    @vf.stop
    async def max_turns_reached(self, state: vf.State) -> bool:
        """The episode decides when a rollout ends. Saved runs name this method as the reason."""
        return _EPISODE in state and state[_EPISODE].is_over

    async def env_response(self, messages: vf.Messages, state: vf.State, **_: Any) -> vf.Messages:
        """The messages with which the episode goes on."""
        return normalize_messages(state[_NEXT_MESSAGES])

    async def get_model_response(
        self,
        state: vf.State,
        prompt: vf.Messages,
        client: vf.Client | None = None,
        model: str | None = None,
        tool_defs: list[vf.Tool] | None = None,
        sampling_args: vf.SamplingArgs | None = None,
    ) -> vf.Response:
        """Gets a reply from a baseline or the endpoint, with log-probabilities if they are wanted."""
        model = model or state["model"]
        earlier = [exchange.message for exchange in state[_EPISODE].exchanges] if _EPISODE in state else []
        if model in BASELINES:
            opening = state["prompt"] if earlier else prompt
            return await classic_clients.baseline_response(model, self.loaded, opening, is_first=not earlier)
        client = client or state["client"]
        ask = partial(super().get_model_response, state, prompt, model=model, tool_defs=tool_defs)
        read_logprobs = self.loaded.question.read_logprobs
        sampling = sampling_args or state["sampling_args"] or {}
        if self._logprobs is None or read_logprobs is None:
            asking = ask(client=classic_clients.for_one_request(client, [], earlier), sampling_args=sampling_args)
            return await self._refusals.explained(asking, client, sampling)
        response, tokens = await self._refusals.explained(self._logprobs.ask(ask, client, sampling), client, sampling)
        options = options_for_reply(state["info"]["score_options"], split_off_reasoning(response.message))
        if response.message.content:
            measures = read_logprobs(tokens, options)
            if measures:
                state["info"] = measures | state["info"] | {"measures": measures}
        return response
