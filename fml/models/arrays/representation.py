"""How values and grids are modelled: this package's entry for the rest of fml."""

from fml.models.arrays.relatedness import difference, other_starts
from fml.models.arrays.schema import Schema
from fml.models.arrays.state import ArrayDynamics
from fml.models.arrays.validation import first_problem
from fml.models.core.protocols import FitOptions, Learner, Repairer, Representation, Training


def _training() -> Training:
    from fml.models.arrays import training  # loads pandas

    return training


def _repairer(learner: Learner, options: FitOptions) -> Repairer:
    from fml.models.arrays.training import ArrayRepairer  # loads pandas

    return ArrayRepairer(learner, options)


ARRAYS = Representation(
    "readings",
    2,
    Schema,
    _training,
    ArrayDynamics,
    first_problem,
    difference,
    other_starts,
    _repairer,
)
