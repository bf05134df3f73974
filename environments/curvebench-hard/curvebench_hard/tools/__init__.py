"""The tools that only pictures of curves have."""
