"""How observations of objects are modelled: this package's entry for the rest of fml."""

from fml.models.core.protocols import Representation, Training
from fml.models.objects.relatedness import difference
from fml.models.objects.schema import Schema
from fml.models.objects.state import ObjectDynamics
from fml.models.objects.validation import first_problem


def _training() -> Training:
    from fml.models.objects import training  # compiles

    return training


OBJECTS = Representation("objects", 4, Schema, _training, ObjectDynamics, first_problem, difference)
