"""Which sensors the actions move, and which bear on how an episode goes."""

import math

from fml.models.arrays.compiled.layout import ACTION, BLOCKS, LOST
from fml.models.arrays.schema import REWARD, Schema, Target, Term
from fml.models.core.table import Tree, tests_of

_NEGLIGIBLE = 0.05  # of the rewards' spread, as the most that a term of their trend adds


def roles_of(schema: Schema, trees: list[Tree] | None) -> tuple[list[bool], list[bool]]:
    """Return for each sensor whether the actions move it, and whether it matters.

    It matters if they do, or if the reward, the ending or legality depends on it, however
    indirectly. Without `trees`, as when an estimator answers, every sensor does.
    """
    sensors = range(len(schema.space.sensors))
    if trees is None or not sensors:
        return [False for _ in sensors], [True for _ in sensors]
    parents: dict[int, set[int]] = {}  # the sensors that each target reads
    steered = set()
    for question, tree in zip(schema.questions, trees, strict=True):
        places = [it.feature.raw for it in tests_of(tree)]
        for term in question.trend:
            places += [] if _is_negligible(schema, question, term) else term.factors
        slots = {question.inputs[it].slot for it in places}
        read = {(it - BLOCKS) % schema.width for it in slots if it >= BLOCKS}
        reads_own = max(slots, default=0) >= BLOCKS + (LOST + 1) * schema.width
        parents[question.target] = set(sensors) if reads_own else read
        steered |= {question.target} if ACTION in slots else set()
    bearing = {it for it in parents if it < 0}
    for _ in parents:
        steered |= {target for target, own in parents.items() if own & steered}
        bearing |= {it for target in bearing for it in parents.get(target, ())}
    return [it in steered for it in sensors], [it in steered | bearing for it in sensors]


def _is_negligible(schema: Schema, question: Target, term: Term) -> bool:
    inputs = [question.inputs[it] for it in term.factors]
    reach = math.prod(max(abs(it.low - it.centre), abs(it.high - it.centre)) for it in inputs)
    low, high = schema.rewards
    return question.target == REWARD and abs(term.weight) * reach < _NEGLIGIBLE * (high - low)
