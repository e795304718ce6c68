"""How the fluents of a GDL game are modelled: this package's entry for the rest of fml."""

from fml.models.core.protocols import Representation, Training
from fml.models.fluents.relatedness import difference
from fml.models.fluents.schema import Schema
from fml.models.fluents.state import FluentDynamics
from fml.models.fluents.validation import first_problem


def _training() -> Training:
    from fml.models.fluents import training  # loads pandas

    return training


FLUENTS = Representation("fluents", 1, Schema, _training, FluentDynamics, first_problem, difference)
