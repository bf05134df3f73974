"""Dots and numbers on a picture of curves: where they go, how they are painted, and how a baseline reads them."""
