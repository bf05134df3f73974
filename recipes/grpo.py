"""Trains with GRPO on `visgeo export --format trl`. It takes TRL's own flags, and saves OUTPUT_DIR/final."""

from datasets import load_dataset
from trl import GRPOConfig, GRPOTrainer, ModelConfig, ScriptArguments, TrlParser, get_peft_config

from visgeo.adapters.trl import reward

data, config, model = TrlParser((ScriptArguments, GRPOConfig, ModelConfig)).parse_args_and_config()
config.model_init_kwargs = {"dtype": model.dtype}
rows = load_dataset(data.dataset_name, split="train")
trainer = GRPOTrainer(model.model_name_or_path, reward, config, train_dataset=rows, peft_config=get_peft_config(model))
trainer.train()

trained = trainer.model.merge_and_unload() if model.use_peft else trainer.model
trained.save_pretrained(f"{config.output_dir}/final")
trainer.processing_class.save_pretrained(f"{config.output_dir}/final")
