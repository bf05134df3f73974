"""Finds the model that a name stands for."""

from visgeo.models import local
from visgeo.models.base import Model
from visgeo.models.baselines import BASELINES, Baseline
from visgeo.models.connection import Connection
from visgeo.models.endpoint import Endpoint


def model_named(name: str, connection: Connection) -> Model:
    """A baseline, a checkpoint for `hf:NAME_OR_PATH`, or else the model `name` at the endpoint of `connection`."""
    if name in BASELINES:
        return Baseline(name)
    if name.startswith(local.PREFIX):
        return local.Local(name, connection.concurrency)
    return Endpoint(name, connection)
