"""Shows runs as a page and in the terminal."""
