"""Puts causes and findings in words, for the page, the terminal and `--json` alike."""
