"""Means with intervals, and tests of differences. These know nothing of runs or models."""
