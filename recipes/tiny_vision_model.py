"""Saves an untrained vision-language model, which sees a picture as 8 by 8 patches, in the folder given."""

import sys

import transformers
from tokenizers import Regex, Tokenizer, decoders, models, pre_tokenizers

# Each prompt of vision.toml is one word, so that nearly all of the work goes into the picture.
PROMPTS = ["Count the curves.", "How deep is the dot?"]
WORDS = ["<pad>", "<end>", "<unknown>", "<image>", *PROMPTS, "<answer>", "</answer>", *"0123456789="]
TEMPLATE = (
    "{% for message in messages %}{% for part in message.content %}"
    "{{ '<image>' if part.type == 'image' else part.text }}"
    "{% endfor %}{{ '<end>' if message.role == 'assistant' else '=' }}{% endfor %}"
)
SIDE, PATCH = 64, 8  # in pixels
LAYERS = {"hidden_size": 96, "intermediate_size": 192, "num_hidden_layers": 2, "num_attention_heads": 4}

words = Tokenizer(models.WordLevel({word: number for number, word in enumerate(WORDS)}, "<unknown>"))
words.pre_tokenizer = pre_tokenizers.Split(Regex(r"</?answer>|[A-Z][a-z ]*[.?]|."), "isolated")
words.decoder = decoders.Fuse()
tokenizer = transformers.PreTrainedTokenizerFast(
    tokenizer_object=words,
    pad_token="<pad>",
    eos_token="<end>",
    unk_token="<unknown>",
    extra_special_tokens={"image_token": "<image>"},
)
# White paper becomes 0, so that only the ink counts.
pictures = transformers.SiglipImageProcessor(
    size={"height": SIDE, "width": SIDE}, image_mean=[1.0] * 3, image_std=[0.25] * 3
)
processor = transformers.LlavaProcessor(pictures, tokenizer, PATCH, "full", chat_template=TEMPLATE)

config = transformers.LlavaConfig(
    vision_config=transformers.SiglipVisionConfig(image_size=SIDE, patch_size=PATCH, vision_use_head=False, **LAYERS),
    text_config=transformers.LlamaConfig(
        vocab_size=len(WORDS), max_position_embeddings=128, pad_token_id=0, eos_token_id=1, bos_token_id=None, **LAYERS
    ),
    image_token_index=WORDS.index("<image>"),
    vision_feature_select_strategy="full",
    vision_feature_layer=-1,
)
transformers.set_seed(0)
transformers.LlavaForConditionalGeneration(config).save_pretrained(sys.argv[1])
processor.save_pretrained(sys.argv[1])
