"""Plans a suite, and asks models for the rollouts that a folder of runs lacks."""
