"""Where release 0.1.0 had `Rollout`."""

from visgeo.rollouts import Rollout

__all__ = ["Rollout"]
