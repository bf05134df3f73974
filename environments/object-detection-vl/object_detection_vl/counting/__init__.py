"""The parts of the question `count`: the choice of its label, its baseline and its view."""
