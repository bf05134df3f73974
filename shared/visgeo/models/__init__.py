"""Whatever turns examples into replies: endpoints, baselines, checkpoints, files and functions."""
