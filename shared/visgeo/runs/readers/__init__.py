"""Reads the runs of visgeo, verifiers and Inspect into one record."""
