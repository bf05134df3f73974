"""Finds what is wrong with a predicted tree, says it in words, and shows it in the picture."""
