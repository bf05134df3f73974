"""One module for each command, with `main(options)`. `flags` declares what they take."""
