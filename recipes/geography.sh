#!/bin/sh
# Teaches a model where the land is, on a CPU: sh recipes/geography.sh FOLDER [cells|blocks]
set -eu
OUT=$1
RECIPES=$(dirname "$0")
DATA='"source": "builtin", "resolution": 2, "prompt": "${coordinates}", "holdout": "'${2:-cells}'"'

# For a real model on a GPU, set these three to its name, "--use_peft" and 1e-4, and leave "prompt" out of DATA.
MODEL=$OUT/untrained
DEVICE="--use_cpu --bf16 false --gradient_checkpointing false"
SFT_RATE=3e-3
python "$RECIPES/tiny_model.py" "$OUT/untrained"

visgeo export blind-cartographer -a "{$DATA}" --format sft -o "$OUT/sft-data"
visgeo export blind-cartographer -a "{$DATA}" --format trl -o "$OUT/grpo-data"
visgeo check blind-cartographer -a "{$DATA}" --against "$OUT/sft-data"

python "$RECIPES/sft.py" --model_name_or_path "$MODEL" --dataset_name "$OUT/sft-data" --output_dir "$OUT/sft" $DEVICE \
    --learning_rate $SFT_RATE --max_steps 2000 --warmup_steps 100 --per_device_train_batch_size 128 \
    --save_steps 100 --save_only_model --logging_steps 200 --report_to none
python "$RECIPES/grpo.py" --model_name_or_path "$OUT/sft/final" --dataset_name "$OUT/grpo-data" --output_dir "$OUT/grpo" \
    $DEVICE --learning_rate 3e-5 --max_steps 100 --per_device_train_batch_size 256 --num_generations 8 \
    --max_completion_length 8 --save_strategy no --logging_steps 20 --report_to none

set --
for checkpoint in "$OUT"/sft/checkpoint-* "$OUT/grpo/final"; do set -- "$@" -m "hf:$checkpoint"; done
visgeo run blind-cartographer -a "{$DATA}" "$@" -T 0 -t 8 -c 512 -o "$OUT/runs"
visgeo report "$OUT/runs" -o "$OUT/report.html" --table "$OUT/scores.md"
visgeo gate "$OUT/runs" -m "hf:$OUT/sft/checkpoint-2000" --reference "$OUT/after-sft.json" --update
visgeo gate "$OUT/runs" -m "hf:$OUT/grpo/final" --reference "$OUT/after-sft.json"

# The whole globe as some checkpoints see it, train cells included.
set --
for checkpoint in untrained sft/checkpoint-100 sft/checkpoint-300 sft/checkpoint-1000 grpo/final; do
    set -- "$@" -m "hf:$OUT/$checkpoint"
done
visgeo run blind-cartographer -a "{$DATA, \"evaluate_on\": \"all\", \"logprobs\": true}" "$@" -c 512 -o "$OUT/maps"
python "$RECIPES/earth_figure.py" "$OUT/maps" "$OUT/earth.png"
