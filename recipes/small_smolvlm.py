"""Saves SmolVLM-256M in the folder given, set to see one picture of 256 pixels as 16 tokens, which a CPU can afford."""

import sys

from transformers import AutoModelForImageTextToText, AutoProcessor

NAME = "HuggingFaceTB/SmolVLM-256M-Instruct"
SIDE = {"longest_edge": 256}

processor = AutoProcessor.from_pretrained(NAME, size=SIDE, max_image_size=SIDE, do_image_splitting=False)
processor.image_seq_len = 16
processor.save_pretrained(sys.argv[1])
AutoModelForImageTextToText.from_pretrained(NAME).save_pretrained(sys.argv[1])
