"""The replies that a model should learn: the answer, and a worked trace that leads to it."""
