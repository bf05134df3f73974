"""Warm-starts a model on `visgeo export --format sft`. It takes TRL's own flags, and saves OUTPUT_DIR/final."""

from datasets import load_dataset
from trl import ModelConfig, ScriptArguments, SFTConfig, SFTTrainer, TrlParser, get_peft_config

data, config, model = TrlParser((ScriptArguments, SFTConfig, ModelConfig)).parse_args_and_config()
config.model_init_kwargs = {"dtype": model.dtype}
rows = load_dataset(data.dataset_name, split="train")
trainer = SFTTrainer(model.model_name_or_path, config, train_dataset=rows, peft_config=get_peft_config(model))
trainer.train()

trained = trainer.model.merge_and_unload() if model.use_peft else trainer.model
trained.save_pretrained(f"{config.output_dir}/final")
trainer.processing_class.save_pretrained(f"{config.output_dir}/final")
