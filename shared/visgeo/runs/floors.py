"""The blind floor of a run: what the best constant reply earns on its examples."""

import json
from functools import lru_cache

from visgeo.benchmark import find
from visgeo.errors import Problems, VisgeoError
from visgeo.rollouts import BlindReply, Provenance
from visgeo.runs.identity import data_identity, first_difference


@lru_cache(maxsize=16)
def _fitted(provenance_json: str) -> BlindReply:
    provenance = Provenance.model_validate(json.loads(provenance_json))
    try:
        loaded = find(provenance.environment).open(provenance.arguments, Problems())
        now = loaded.provenance(loaded.examples(provenance.subset))
    except VisgeoError as error:
        return BlindReply(problem=str(error))
    if difference := first_difference(data_identity(provenance), data_identity(now)):
        name, then, today = difference
        return BlindReply(problem=f"The data has changed since the run: its {name} was {then!r}, and is {today!r}.")
    return loaded.blind


def fitted_again(provenance: Provenance) -> BlindReply:
    """The blind reply for a run that saved none, provided that its data is still as it was."""
    return _fitted(json.dumps(provenance.model_dump(), sort_keys=True))
