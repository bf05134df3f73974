"""Why a run's rollouts failed: the cause of each, what stands out among them, and what changed between runs."""
