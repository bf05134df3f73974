"""Serves any benchmark to a framework. Only these modules import one."""
