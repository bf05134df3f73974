"""Installs the programs that the lock can't hold beside ours."""

import os
import sys

from tests.support.commands import ROOT, run

UV = os.environ.get("UV", "uv")


def install_verifiers_040(folder):
    """Returns the folder with its commands."""
    bin_dir = folder / "venv/bin"
    (folder / "override.txt").write_text("verifiers==0.4.0\nanthropic>=1\n")
    run(UV, "venv", "--python", sys.executable, "venv", cwd=folder)
    flags = "--compile-bytecode", "--python", bin_dir / "python", "--override", "override.txt"
    run(UV, "pip", "install", *flags, ROOT, cwd=folder)
    return bin_dir


def install_verl(folder):
    """Returns the folder with its source and hydra."""
    install = UV, "pip", "install", "--python", sys.executable, "--target", folder
    run(*install, "--no-deps", "verl>=0.9,<0.10")  # its own requirements are for a GPU
    run(*install, "hydra-core")
    return folder
