"""Reads the user's own labels of places: tables of points, grids and rasters."""
