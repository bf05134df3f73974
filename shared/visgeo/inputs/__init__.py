"""Reads what users give as a source: folders, tables, the hub and exports."""
