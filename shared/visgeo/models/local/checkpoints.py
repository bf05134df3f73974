"""Finds the files of a transformers checkpoint, and tells when they have changed."""

import hashlib
from pathlib import Path

from visgeo.errors import VisgeoError, first_line

# A trainer keeps these beside the weights. They do not change what the model answers.
_TRAINER_FILES = ("optimizer", "scheduler", "scaler", "rng_state", "trainer_state", "training_args", "README")
_MODEL_SUFFIXES = (".safetensors", ".bin", ".pt", ".pth", ".json", ".jinja", ".model", ".txt", ".py")
_CONFIGS = ("config.json", "adapter_config.json")


class PromptTooLong(VisgeoError):
    """A prompt does not fit in a checkpoint's context."""


def _folder_hash(folder: Path) -> str:
    """A hash of the checkpoint's whole files, since fine-tuning may change only the middle of one."""
    summary = hashlib.sha256()
    for path in sorted(folder.iterdir()):
        if path.is_file() and path.suffix in _MODEL_SUFFIXES and not path.name.startswith((".", *_TRAINER_FILES)):
            with path.open("rb") as file:
                summary.update(path.name.encode() + hashlib.file_digest(file, "sha256").digest())
    return summary.hexdigest()[:16]


def _hub_commit(name: str) -> str:
    from huggingface_hub import hf_hub_download

    reasons = []
    for file_name in _CONFIGS:
        try:
            return Path(hf_hub_download(name, file_name)).parent.name
        except Exception as error:  # the hub's client passes on those of its HTTP library
            reasons.append(first_line(error))
    raise VisgeoError(f"{name!r} is no folder, and the hub gives no such model ({reasons[0]}). Check the name.")


def fingerprint(location: str) -> str:
    """A hash of the checkpoint in the folder `location`, or the commit of the hub's model with that name."""
    folder = Path(location)
    if not folder.is_dir():
        return _hub_commit(location)
    if not any((folder / name).is_file() for name in _CONFIGS):
        raise VisgeoError(f"{folder} holds no config.json. Name a folder that `save_pretrained` wrote.")
    return _folder_hash(folder)
