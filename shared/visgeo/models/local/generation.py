"""Generates replies in batches with transformers. Only this module needs torch."""

import json
import operator
import sys
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, Self

import torch
import transformers
from PIL import Image

from visgeo.answers import content_text
from visgeo.benchmark import ForcedChoice
from visgeo.episodes import Episode
from visgeo.errors import VisgeoError, first_line, suggestion
from visgeo.examples import Message
from visgeo.images import from_data_url
from visgeo.models.local.checkpoints import PromptTooLong
from visgeo.models.local.tool_use import check_template, for_template
from visgeo.redaction import without_secrets
from visgeo.rollouts import Completion

DEFAULT_MAX_TOKENS = 2048

_TOKEN_LIMITS = ("max_tokens", "max_completion_tokens", "max_new_tokens")
_PROMPT_SETTINGS = ("chat_template_kwargs", "processor_kwargs")


def _device() -> str:
    if torch.cuda.is_available():
        return "cuda"
    return "mps" if torch.backends.mps.is_available() else "cpu"


def _base_of(location: str) -> str:
    """The model that the LoRA adapter at `location` changes, or `location` itself if it is no adapter."""
    adapter = transformers.utils.find_adapter_config_file(location)
    if not adapter:
        return location
    return json.loads(Path(adapter).read_text(encoding="utf-8"))["base_model_name_or_path"]


def _flat(sampling: Mapping[str, Any]) -> dict[str, Any]:
    settings = without_secrets({**sampling, **(sampling.get("extra_body") or {})})
    return {name: value for name, value in settings.items() if name != "extra_body" and value is not None}


def _pictures_in(messages: Sequence[Message]) -> list[Image.Image]:
    pictures = []
    for message in messages:
        for part in message["content"] if isinstance(message["content"], list) else ():
            if part["type"] == "image_url":
                pictures.append(from_data_url(part["image_url"]["url"]))
    return pictures


def _length_before_end(tokens: list[int], ends: set[int]) -> int:
    for position, token in enumerate(tokens):
        if token in ends:
            return position
    return len(tokens)


class Generator:
    """A transformers model with its tokenizer, or with its processor if it sees pictures."""

    def __init__(self, model: Any, processor: Any) -> None:
        self._model = model
        self._processor = processor
        self._tokenizer = getattr(processor, "tokenizer", processor)
        self._batches = 0  # each gets a seed of its own
        self._takes_tools = False  # whether its template has passed the check
        self.sees = self._tokenizer is not processor
        if self._tokenizer.pad_token is None:
            self._tokenizer.pad_token = self._tokenizer.eos_token

    @classmethod
    def load(cls, location: str) -> Self:
        """The checkpoint in the folder `location`, or with that name on the hub, on a GPU if there is one."""
        if not sys.stderr.isatty():
            transformers.utils.logging.disable_progress_bar()
        device = _device()
        try:
            base = _base_of(location)
            sees = hasattr(transformers.AutoConfig.from_pretrained(base), "vision_config")
            if sees:
                kind, reader = transformers.AutoModelForImageTextToText, transformers.AutoProcessor
            else:
                kind, reader = transformers.AutoModelForCausalLM, transformers.AutoTokenizer
            has_own_tokenizer = Path(location, "tokenizer_config.json").is_file()
            processor = reader.from_pretrained(location if has_own_tokenizer else base)
            model = kind.from_pretrained(
                location,
                dtype=torch.float32 if device == "cpu" else "auto",
                device_map="auto" if device == "cuda" else device,
            )
        except (OSError, ValueError, ImportError) as error:
            raise VisgeoError(f"{location} can't be loaded ({first_line(error)}). Check its files.") from None
        return cls(model.eval(), processor)

    def _without_template(self, messages: Sequence[Message]) -> str:
        """The prompt of a base model. The pictures of the question come first, and later ones with their message."""
        token = getattr(self._processor, "image_token", "")
        pictures, texts = [], []
        for message in messages:
            parts = for_template(message, in_parts=True)["content"]
            pictures.append(token * parts.count({"type": "image"}))
            texts.append(content_text(parts))
        question = next(place for place, message in enumerate(messages) if message["role"] == "user")
        pictures.insert(0, pictures.pop(question))
        return "\n\n".join(map(operator.add, pictures, texts)) + "\n"

    def _prompt(self, messages: Sequence[Message], tools: list[dict[str, Any]], settings: Mapping[str, Any]) -> str:
        if not self._processor.chat_template:
            return self._without_template(messages)
        options = dict(settings.get("chat_template_kwargs", {}))
        if tools:
            options["tools"] = tools
        messages = [for_template(message, in_parts=self.sees) for message in messages]
        return self._processor.apply_chat_template(messages, add_generation_prompt=True, tokenize=False, **options)

    def _inputs(self, episodes: Sequence[Episode], settings: Mapping[str, Any], prefix: str = "") -> Any:
        tools = episodes[0].native_tools
        if tools and not self._takes_tools:
            check_template(partial(self._prompt, tools=tools, settings=settings), tools)
            self._takes_tools = True
        options = {"padding": True, "padding_side": "left", "return_tensors": "pt"}
        pictures = [_pictures_in(episode.messages) for episode in episodes]
        if any(pictures):
            options |= {"images": pictures, **settings.get("processor_kwargs", {})}
        texts = [self._prompt(episode.messages, tools, settings) + prefix for episode in episodes]
        # A chat template writes the special tokens itself.
        inputs = self._processor(text=texts, add_special_tokens=not self._processor.chat_template, **options)
        if not self.sees:
            inputs.pop("token_type_ids", None)
        return inputs.to(self._model.device)

    def _end_tokens(self) -> list[int]:
        ends = self._model.generation_config.eos_token_id
        if not isinstance(ends, list):
            ends = [ends]
        return [token for token in dict.fromkeys([*ends, self._tokenizer.eos_token_id]) if token is not None]

    def _generation_settings(self, settings: dict[str, Any], prompt_length: int) -> dict[str, Any]:
        """`settings` in the words of `generate`. What they leave out follows the checkpoint's own."""
        chosen = {name: value for name, value in settings.items() if name not in (*_TOKEN_LIMITS, *_PROMPT_SETTINGS)}
        chosen.pop("seed", None)
        if "stop" in chosen:
            chosen["stop_strings"] = chosen.pop("stop")
        known = [name for name in vars(transformers.GenerationConfig()) if not name.startswith("_")]
        for name in chosen.keys() - known:
            raise VisgeoError(f"transformers has no sampling setting {name!r}. {suggestion(name, known)}")
        if "temperature" in chosen:
            temperature = float(chosen.pop("temperature"))
            # Unless told otherwise, transformers samples from only the 50 likeliest tokens.
            chosen = {"do_sample": False} | chosen
            if temperature > 0:
                chosen = {"top_k": 0} | chosen | {"do_sample": True, "temperature": temperature}
        if "stop_strings" in chosen:
            chosen["tokenizer"] = self._tokenizer
        limit = DEFAULT_MAX_TOKENS
        for name in _TOKEN_LIMITS:
            if name in settings:
                limit = settings[name]
                break
        context = getattr(self._model.config.get_text_config(), "max_position_embeddings", None)
        if context and prompt_length >= context:
            raise PromptTooLong(f"A prompt has {prompt_length:,} tokens, and the model takes {context:,}. Shorten it.")
        if context:
            limit = min(limit, context - prompt_length)
        return chosen | {"max_new_tokens": limit}

    def _run(self, inputs: Any, **settings: Any) -> Any:
        ends = {"eos_token_id": self._end_tokens(), "pad_token_id": self._tokenizer.pad_token_id}
        try:
            with torch.no_grad():
                return self._model.generate(**inputs, **{"use_cache": True, **ends, **settings})
        except torch.cuda.OutOfMemoryError:
            raise VisgeoError("The GPU ran out of memory. Run the same command with a smaller -c.") from None

    def generate(self, episodes: Sequence[Episode], sampling: Mapping[str, Any]) -> list[Completion]:
        """The next message in each of `episodes`, with `sampling` settings as an endpoint takes them."""
        settings = _flat(sampling)
        inputs = self._inputs(episodes, settings)
        prompt_length = inputs["input_ids"].shape[1]
        chosen = self._generation_settings(settings, prompt_length)
        with torch.random.fork_rng(enabled="seed" in settings):
            if "seed" in settings:
                torch.manual_seed(settings["seed"] + self._batches)
            self._batches += 1
            rows = self._run(inputs, **chosen)[:, prompt_length:].tolist()
        ends = {*self._end_tokens(), self._tokenizer.pad_token_id}
        completions = []
        for row, input_tokens in zip(rows, inputs["attention_mask"].sum(1).tolist(), strict=True):
            length = _length_before_end(row, ends)
            # Special tokens stay, since models mark reasoning and boxes with them.
            text = self._tokenizer.decode(row[:length], skip_special_tokens=False)
            cut_off = length == chosen["max_new_tokens"]
            completions.append(Completion(text=text, cut_off=cut_off, input_tokens=input_tokens, output_tokens=length))
        return completions

    def _spellings(self, option: str) -> list[int]:
        """The tokens that are `option`, with or without a space before it."""
        last = {self._tokenizer.encode(text, add_special_tokens=False)[-1] for text in (option, " " + option)}
        tokens = [token for token in last if self._tokenizer.decode([token]).strip() == option]
        if not tokens:
            raise VisgeoError(f"The tokenizer has no token for {option!r}. Run without log-probabilities.")
        return tokens

    def weigh(
        self, episodes: Sequence[Episode], choice: ForcedChoice, sampling: Mapping[str, Any]
    ) -> list[tuple[int, dict[str, float]]]:
        """For each of `episodes`, its prompt's length and the log-probability of each option, from one forward pass."""
        inputs = self._inputs(episodes, _flat(sampling), choice.prefix)
        output = self._run(inputs, max_new_tokens=1, do_sample=False, output_logits=True, return_dict_in_generate=True)
        logprobs = output.logits[0].float().log_softmax(-1)
        by_option = {}
        for option in choice.options:
            by_option[option] = logprobs[:, self._spellings(option)].logsumexp(-1).tolist()
        weighed = []
        for row, input_tokens in enumerate(inputs["attention_mask"].sum(1).tolist()):
            weighed.append((input_tokens, {option: values[row] for option, values in by_option.items()}))
        return weighed
