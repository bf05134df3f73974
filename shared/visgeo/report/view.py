"""Where release 0.1.0 had the types of `visgeo.view`."""

from visgeo.view import Block, Card, Cell, Drawing, Figure, Hint, Mark, Table, View, thumbnail

__all__ = ["Block", "Card", "Cell", "Drawing", "Figure", "Hint", "Mark", "Table", "View", "thumbnail"]
