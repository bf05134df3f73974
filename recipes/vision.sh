#!/bin/sh
# Teaches SmolVLM to answer about nested curves, on a CPU: sh recipes/vision.sh FOLDER
set -eu
OUT=$1
RECIPES=$(dirname "$0")
DATA='"source": "builtin", "look": "mixed", "difficulty": 1, "max_size": 256, "partial_credit": true, "size": 64,
    "train_size": 400, "prompt": "Give the containment tree of these curves."'

# On a GPU, set MODEL to any vision model's name, empty DEVICE, and leave "max_size" and "prompt" out of DATA.
MODEL=$OUT/start
DEVICE="--use_cpu --bf16 false --gradient_checkpointing false"
LORA="--use_peft --lora_r 16 --lora_target_modules gate_proj up_proj down_proj o_proj"
python "$RECIPES/small_smolvlm.py" "$OUT/start"

visgeo export curvebench-hard -a "{$DATA}" --format sft -o "$OUT/sft-data"
visgeo export curvebench-hard -a "{$DATA}" --format trl -o "$OUT/grpo-data"

python "$RECIPES/sft.py" --model_name_or_path "$MODEL" --dataset_name "$OUT/sft-data" --output_dir "$OUT/sft" $DEVICE \
    $LORA --learning_rate 1e-3 --num_train_epochs 1 --per_device_train_batch_size 4 --save_strategy no --report_to none
python "$RECIPES/grpo.py" --model_name_or_path "$OUT/sft/final" --dataset_name "$OUT/grpo-data" --output_dir "$OUT/grpo" \
    $DEVICE $LORA --learning_rate 5e-5 --max_steps 8 --per_device_train_batch_size 8 --num_generations 4 \
    --max_completion_length 64 --save_strategy no --logging_steps 1 --report_to none

visgeo run curvebench-hard -a "{$DATA}" -m "hf:$MODEL" -m "hf:$OUT/sft/final" -m "hf:$OUT/grpo/final" -T 0 -t 64 -o "$OUT/runs"
