"""Saves an untrained transformer of three layers, which reads coordinates digit by digit, in the folder given."""

import sys

from tokenizers import Regex, Tokenizer, decoders, models, pre_tokenizers
from transformers import LlamaConfig, LlamaForCausalLM, PreTrainedTokenizerFast, set_seed

WORDS = ["<pad>", "<end>", "<unknown>", *"0123456789.=}", "° N, ", "° S, ", "° E", "° W", "\\boxed{"]
TEMPLATE = "{% for one in messages %}{{ one.content }}{{ '<end>' if one.role == 'assistant' else '=' }}{% endfor %}"

words = Tokenizer(models.WordLevel({word: number for number, word in enumerate(WORDS)}, "<unknown>"))
words.pre_tokenizer = pre_tokenizers.Split(Regex(r"° [NS], |° [EW]|\\boxed\{|."), "isolated")
words.decoder = decoders.Fuse()
tokenizer = PreTrainedTokenizerFast(
    tokenizer_object=words, pad_token="<pad>", eos_token="<end>", unk_token="<unknown>", chat_template=TEMPLATE
)
config = LlamaConfig(
    vocab_size=len(WORDS),
    hidden_size=96,
    intermediate_size=256,
    num_hidden_layers=3,
    num_attention_heads=4,
    max_position_embeddings=64,
    initializer_range=0.06,
    pad_token_id=0,
    eos_token_id=1,
    bos_token_id=None,
)
set_seed(0)
LlamaForCausalLM(config).save_pretrained(sys.argv[1])
tokenizer.save_pretrained(sys.argv[1])
