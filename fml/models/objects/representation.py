"""How observations of objects are modelled: this package's entry for the rest of fml."""

from fml.models.core.protocols import FitOptions, Learner, Repairer, Representation, Training
from fml.models.objects.relatedness import difference
from fml.models.objects.schema import Schema
from fml.models.objects.state import ObjectDynamics
from fml.models.objects.validation import first_problem


def _training() -> Training:
    from fml.models.objects import training  # compiles

    return training


def _repairer(learner: Learner, options: FitOptions) -> Repairer:
    from fml.models.objects.repair import ObjectRepairer  # compiles

    return ObjectRepairer(learner, options)


OBJECTS = Representation(
    "objects", 4, Schema, _training, ObjectDynamics, first_problem, difference, repairer=_repairer
)
