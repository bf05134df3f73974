"""Measures whether the generated elevations teach anything that holds on other people's drawings."""
