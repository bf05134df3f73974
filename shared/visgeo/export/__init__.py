"""Benchmarks as sharded parquet."""
