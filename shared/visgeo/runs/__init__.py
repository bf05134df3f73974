"""Runs: the record, making and reading it, statistics, comparisons and the gate."""
