"""Serves a small Hugging Face model on loopback, with images and log-probabilities.

    python -m tests.real.serve MODEL

`transformers serve` gives no log-probabilities, and llama.cpp needs the weights converted first.
"""

import sys
import threading
from itertools import takewhile
from operator import eq

import torch
from transformers import AutoConfig, AutoModelForCausalLM, AutoModelForImageTextToText, AutoProcessor, DynamicCache

from tests.support.server import completion, serve

# SmolVLM cuts larger pictures into many tiles, which takes minutes on a CPU.
SMALL_IMAGES = {"size": {"longest_edge": 512}, "do_image_splitting": False}


class Model:
    def __init__(self, name):
        self.sees = hasattr(AutoConfig.from_pretrained(name), "vision_config")
        self.processor = AutoProcessor.from_pretrained(name, **(SMALL_IMAGES if self.sees else {}))
        self.tokenizer = getattr(self.processor, "tokenizer", self.processor)
        kind = AutoModelForImageTextToText if self.sees else AutoModelForCausalLM
        self.model = kind.from_pretrained(name, dtype=torch.float32)
        self.lock = threading.Lock()
        self.cached_ids, self.cache = [], DynamicCache()

    def _inputs(self, request):
        messages = request.body["messages"]
        if self.sees:
            content = [{"type": "image", "image": request.image}, {"type": "text", "text": request.text}]
            messages = [{"role": "user", "content": content}]
        inputs = self.processor.apply_chat_template(
            messages, add_generation_prompt=True, tokenize=True, return_dict=True, return_tensors="pt"
        )
        if self.sees:
            return dict(inputs)
        # Prompts differ only near their end, so the rest need not be computed again.
        ids = inputs["input_ids"][0].tolist()
        shared = sum(1 for _ in takewhile(bool, map(eq, self.cached_ids, ids[:-1])))
        if stale := self.cache.get_seq_length() - shared:
            self.cache.crop(-stale)
        self.cached_ids = ids
        return {**inputs, "past_key_values": self.cache}

    def _entry(self, token, logprobs):
        return {"token": self.tokenizer.decode([token], skip_special_tokens=True), "logprob": float(logprobs[token])}

    def respond(self, request):
        """Decodes greedily."""
        limit = request.body.get("max_completion_tokens") or 64
        with self.lock, torch.inference_mode():
            inputs = self._inputs(request)
            output = self.model.generate(
                **inputs, max_new_tokens=limit, do_sample=False, output_logits=True, return_dict_in_generate=True
            )
        asked = inputs["input_ids"].shape[1]
        tokens = output.sequences[0, asked:].tolist()
        content = []
        for token, logits in zip(tokens, output.logits, strict=True):
            logprobs = logits[0].log_softmax(-1)
            top = logprobs.topk(request.body.get("top_logprobs") or 1).indices.tolist()
            content.append(self._entry(token, logprobs) | {"top_logprobs": [self._entry(one, logprobs) for one in top]})
        reply = completion(
            self.tokenizer.decode(tokens, skip_special_tokens=True),
            "length" if len(tokens) == limit else "stop",
            {"content": content} if request.body.get("logprobs") else None,
        )
        usage = {"prompt_tokens": asked, "completion_tokens": len(tokens), "total_tokens": asked + len(tokens)}
        return reply | {"usage": usage}


if __name__ == "__main__":
    with serve(Model(sys.argv[1]).respond) as server:
        print(server.url, flush=True)
        threading.Event().wait()
