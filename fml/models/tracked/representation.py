"""How models of tracked objects are stored: this package's entry for the rest of fml."""

from fml.models.arrays.representation import ARRAYS
from fml.models.core.table import Tree
from fml.models.objects.validation import first_problem
from fml.models.tracked.schema import Schema
from fml.models.tracked.state import TrackedDynamics
from fml_engine.contract.observation import CATEGORIES


def _first_problem(schema: Schema, trees: list[Tree]) -> str | None:
    tracking = schema.tracking
    layers, types, actions = tracking.layers, tracking.types, [it for it in tracking.actions if it]
    places, hosts = set(range(len(layers))), {it.type for it in layers}
    is_sound = all(it.type < len(types) and {*it.hides, *it.markers} <= places for it in layers)
    drawn_as = (it.marked or (at, 0) for at, it in enumerate(types) if not it.places)
    is_sound &= all(host in hosts and marker in places for host, marker in drawn_as)
    is_sound &= all(it.category in CATEGORIES for it in types)
    is_sound &= sorted(actions) == sorted(tracking.space.actions) and not tracking.space.flaw()
    if not is_sound or tracking.labels != schema.objects.actions:
        return "its tracking is malformed"
    return first_problem(schema.objects, trees)


TRACKED = ARRAYS._replace(
    name="tracks",
    version=1,
    schema_type=Schema,
    load=TrackedDynamics,
    first_problem=_first_problem,
)
"""Used only to save and load such models. `SCREENS` fits and repairs them."""
