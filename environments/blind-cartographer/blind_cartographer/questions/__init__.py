"""One module for each question that can be asked of the scenes. `benchmark.py` lists them."""
