#!/bin/sh
# Teaches a model to count curves and to tell how deep a dot lies, on a CPU: sh recipes/vision.sh FOLDER
set -eu
OUT=$1
RECIPES=$(dirname "$0")
MIX=$RECIPES/vision.toml

# For a real model on a GPU, set these three to its name, "--use_peft" and 1e-4, and change vision.toml as it says.
# Then take --max_length, --max_completion_length and -t from the README.md of each export.
MODEL=$OUT/untrained
DEVICE="--use_cpu --bf16 false --gradient_checkpointing false"
SFT_RATE=1e-3
python "$RECIPES/tiny_vision_model.py" "$OUT/untrained"

visgeo export "$MIX" --format sft -o "$OUT/sft-data"
# GRPO gets pictures of another seed, which the model has not learned by heart.
visgeo export "$MIX" -a '{"seed": 1, "subset": "train", "train_size": 160}' --format trl -o "$OUT/grpo-data"
visgeo check "$MIX" --against "$OUT/sft-data"
visgeo check "$MIX" --against "$OUT/grpo-data"

python "$RECIPES/sft.py" --model_name_or_path "$MODEL" --dataset_name "$OUT/sft-data" --output_dir "$OUT/sft" $DEVICE \
    --learning_rate $SFT_RATE --max_steps 2000 --warmup_steps 100 --per_device_train_batch_size 32 --max_length 256 \
    --save_strategy no --logging_steps 100 --report_to none
python "$RECIPES/grpo.py" --model_name_or_path "$OUT/sft/final" --dataset_name "$OUT/grpo-data" --output_dir "$OUT/grpo" \
    $DEVICE --learning_rate 2e-5 --max_steps 40 --per_device_train_batch_size 64 --num_generations 8 \
    --max_completion_length 8 --save_strategy no --logging_steps 10 --report_to none

visgeo run "$MIX" -m "hf:$OUT/sft/final" -m "hf:$OUT/grpo/final" -T 0 -t 8 -c 64 -o "$OUT/runs"
visgeo report "$OUT/runs" -o "$OUT/report.html" --table "$OUT/scores.md"
