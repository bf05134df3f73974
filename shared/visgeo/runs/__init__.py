"""Saved runs: reading, statistics, comparing and rescoring."""
