"""Points that are chosen by their distance from the nearest shore."""
