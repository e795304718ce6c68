"""How screens are modelled: this package's entry for the rest of fml."""

from fml.models.arrays.representation import ARRAYS
from fml.models.core.protocols import FitOptions, Learner, Repairer, Training
from fml.models.core.table import Tree
from fml.models.screens.schema import Schema
from fml.models.screens.state import ScreenDynamics
from fml.models.tracked.representation import TRACKED


def _training() -> Training:
    from fml.models.screens import training  # loads pandas

    return training


def _repairer(learner: Learner, options: FitOptions) -> Repairer:
    from fml.models.screens.training import ScreenRepairer  # loads pandas

    return ScreenRepairer(learner, options)


def _first_problem(schema: Schema, trees: list[Tree]) -> str | None:
    if not schema.atlas.is_sound() or not (schema.of_tracks or schema.of_cells):
        return "its sprites are malformed"
    if schema.of_tracks:
        return TRACKED.first_problem(schema.of_tracks, trees)
    return ARRAYS.first_problem(schema.of_cells, trees)


SCREENS = ARRAYS._replace(
    name="screens",
    version=1,
    schema_type=Schema,
    training=_training,
    load=ScreenDynamics,
    first_problem=_first_problem,
    repairer=_repairer,
)
"""It also fits values and grids; `tracked.choice` picks objects or cells for a grid."""
