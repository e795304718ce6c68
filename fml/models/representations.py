"""The representation of each kind of observation. A new kind is registered here."""

from fml.models.arrays.representation import ARRAYS
from fml.models.core.protocols import Representation
from fml.models.fluents.representation import FLUENTS
from fml.models.objects.representation import OBJECTS
from fml.models.screens.representation import SCREENS
from fml.models.tracked.representation import TRACKED
from fml_engine.contract.errors import InputError
from fml_engine.contract.observation import Kind

REPRESENTATIONS: dict[Kind, Representation] = {
    "objects": OBJECTS,
    "arrays": ARRAYS,
    "fluents": FLUENTS,
}
STORED = *REPRESENTATIONS.values(), TRACKED, SCREENS
"""All that a model file may hold."""


def representation_for(kind: Kind, sensors: str) -> Representation:
    """Return what a model with the option `sensors` fits to data of this kind."""
    if sensors == "history" and kind == "fluents":
        raise InputError("a GDL game has no hidden history; leave out sensors=history")
    if sensors == "local" and kind == "objects":  # they are read as a grid of cells
        return ARRAYS
    return SCREENS if kind == "arrays" else REPRESENTATIONS[kind]
