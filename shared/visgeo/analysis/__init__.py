"""Works out figures from stored runs: summaries, ranks, comparisons and the gate's verdict."""
