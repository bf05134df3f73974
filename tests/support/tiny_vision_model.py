"""Untrained vision models of one layer, which read characters and whose chat templates render tools."""

import string

TEMPLATE = (
    "{% if tools %}<tools>{{ tools | tojson }}</tools>{% endif %}"
    "{% for message in messages %}{{ message.role }}: "
    "{% if message.content is string %}{{ message.content }}{% else %}"
    "{% for part in message.content %}{{ part.text if part.type == 'text' else '<image>' }}{% endfor %}{% endif %}"
    "{% for call in message.tool_calls or [] %}<tool_call>{{ call.function | tojson }}</tool_call>{% endfor %}"
    "<end>{% endfor %}{% if add_generation_prompt %}assistant: {% endif %}"
)


QWEN_TOKENS = {
    "image_token": "<|image_pad|>",
    "video_token": "<|video_pad|>",
    "vision_start_token": "<|vision_start|>",
    "vision_end_token": "<|vision_end|>",
    "turn_token": "<|im_start|>",
}


def _tokenizer(end, special):
    """Padding is token 0, `end` is 1, and the `special` tokens count from 3."""
    import transformers
    from tokenizers import Regex, Tokenizer, decoders, models, pre_tokenizers

    words = ["<pad>", end, "<unknown>", *special.values(), *string.printable]
    characters = Tokenizer(models.WordLevel({word: number for number, word in enumerate(words)}, "<unknown>"))
    characters.pre_tokenizer = pre_tokenizers.Split(Regex(r"[\s\S]"), "isolated")
    characters.decoder = decoders.Fuse()
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=characters,
        pad_token="<pad>",
        eos_token=end,
        unk_token="<unknown>",
        extra_special_tokens=special,
    )


def save_tiny_vision_model(folder, template=TEMPLATE, context=8192):
    import transformers

    tokenizer = _tokenizer("<end>", {"image_token": "<image>"})
    pictures = transformers.SiglipImageProcessor(size={"height": 32, "width": 32})
    processor = transformers.LlavaProcessor(pictures, tokenizer, 16, "full", chat_template=template)
    layer = {"hidden_size": 16, "intermediate_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
    tokens = {"vocab_size": len(tokenizer), "pad_token_id": 0, "eos_token_id": 1, "bos_token_id": None}
    config = transformers.LlavaConfig(
        vision_config=transformers.SiglipVisionConfig(image_size=32, patch_size=16, **layer),
        text_config=transformers.LlamaConfig(max_position_embeddings=context, **tokens, **layer),
        image_token_index=3,
        vision_feature_select_strategy="full",
        vision_feature_layer=-1,
    )
    transformers.set_seed(0)
    transformers.LlavaForConditionalGeneration(config).save_pretrained(folder)
    processor.save_pretrained(folder)
    return folder


def save_tiny_qwen(folder):
    """Qwen3-VL's own layers, processor and chat template, the last of which TRL ships."""
    import transformers
    from trl.chat_template_utils import qwen3_vl_chat_template

    tokenizer = _tokenizer("<|im_end|>", QWEN_TOKENS)
    size = {"shortest_edge": 32 * 32, "longest_edge": 128 * 128}
    pictures = transformers.Qwen2VLImageProcessor(size=size, patch_size=16)
    videos = transformers.Qwen3VLVideoProcessor()
    processor = transformers.Qwen3VLProcessor(pictures, tokenizer, videos, chat_template=qwen3_vl_chat_template)
    layer = {"hidden_size": 16, "intermediate_size": 32}
    heads = {"num_attention_heads": 1, "num_key_value_heads": 1, "head_dim": 16}
    rope = {"rope_type": "default", "rope_theta": 10_000, "mrope_section": [4, 2, 2]}
    tokens = {"vocab_size": len(tokenizer), "pad_token_id": 0, "eos_token_id": 1}
    config = transformers.Qwen3VLConfig(
        text_config={"num_hidden_layers": 1, "rope_parameters": rope, **layer, **heads, **tokens},
        vision_config={"depth": 1, "num_heads": 2, "out_hidden_size": 16, "deepstack_visual_indexes": [], **layer},
        image_token_id=3,
        video_token_id=4,
        vision_start_token_id=5,
        vision_end_token_id=6,
    )
    transformers.set_seed(0)
    transformers.Qwen3VLForConditionalGeneration(config).save_pretrained(folder)
    processor.save_pretrained(folder)
    return folder
