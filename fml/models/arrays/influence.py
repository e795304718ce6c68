"""Which sensors the actions move, and which bear on how an episode goes.

Both are reachability in the model's dependency graph: from the action, and to the reward, the
ending or legality.
"""

import math

from fml.models.arrays.compiled.layout import ACTION, BLOCKS, LOST, THE_ACTION
from fml.models.arrays.schema import REWARD, Schema
from fml.models.core.table import Tree, tests_of
from fml.models.factored.schema import Target, Term

_NEGLIGIBLE = 0.05  # of the rewards' spread, as the most that a term of their trend adds


def influences(schema: Schema, trees: list[Tree] | None) -> tuple[list[bool], list[bool]]:
    """Return for each sensor whether it is controllable, and whether it is relevant.

    It is relevant if it is controllable, or if the reward, the ending or legality depends on it,
    however indirectly. Without `trees`, as when an estimator predicts, every sensor is.
    """
    sensors = range(len(schema.space.sensors))
    if trees is None or not sensors:
        return [False for _ in sensors], [True for _ in sensors]
    parents: dict[int, set[int]] = {}  # the sensors that each target reads
    controllable = set()
    for target, tree in zip(schema.targets, trees, strict=True):
        places = [it.feature.raw for it in tests_of(tree)]
        for term in target.trend:
            if not _is_negligible(schema, target, term):
                places += term.factors
        slots = {_present(schema, target.features[it].slot) for it in places}
        read = {(it - BLOCKS) % schema.width for it in slots if it >= BLOCKS}
        reads_custom = max(slots, default=0) >= BLOCKS + (LOST + 1) * schema.width
        parents[target.variable] = set(sensors) if reads_custom else read
        if ACTION in slots:
            controllable.add(target.variable)
    bearing = {it for it in parents if it < 0}
    for _ in parents:
        controllable |= {variable for variable, read in parents.items() if read & controllable}
        bearing |= {it for variable in bearing for it in parents.get(variable, ())}
    return [it in controllable for it in sensors], [it in controllable | bearing for it in sensors]


def _present(schema: Schema, slot: int) -> int:
    """Return a slot or, if it remembers a value, the slot in which that was first."""
    if not (earlier := schema.earlier_at(slot)):
        return slot
    return ACTION if earlier.source == THE_ACTION else BLOCKS + earlier.source


def _is_negligible(schema: Schema, target: Target, term: Term) -> bool:
    features = [target.features[it] for it in term.factors]
    reach = math.prod(max(abs(it.low - it.centre), abs(it.high - it.centre)) for it in features)
    low, high = schema.rewards
    return target.variable == REWARD and abs(term.weight) * reach < _NEGLIGIBLE * (high - low)
