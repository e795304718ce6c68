"""The representation of each kind of observation. A new kind is registered here."""

from fml.models.arrays.representation import ARRAYS
from fml.models.core.protocols import Representation
from fml.models.fluents.representation import FLUENTS
from fml.models.objects.representation import OBJECTS
from fml_engine.contract.observation import Kind

REPRESENTATIONS: dict[Kind, Representation] = {
    "objects": OBJECTS,
    "arrays": ARRAYS,
    "fluents": FLUENTS,
}
_READ_AS: dict[tuple[Kind, str], Kind] = {("objects", "local"): "arrays"}  # as a grid of cells


def representation_for(kind: Kind, sensors: str) -> Representation:
    """Return what a model with the option `sensors` fits to data of this kind."""
    return REPRESENTATIONS[_READ_AS.get((kind, sensors), kind)]
