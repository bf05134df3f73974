"""The stored record of a run: writing it, reading it and scoring it again."""
