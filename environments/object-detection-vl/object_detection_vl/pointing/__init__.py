"""The parts of the question `points`: its prompt, its scoring, its baselines and its view."""
