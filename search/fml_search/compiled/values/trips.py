"""What a trip plays, and which trip is kept.

Tiles blur real values, so there a trip to a good ending is kept, played again and improved on.
"""

import math

from fml_engine.contract.compiled.generator import Generator, next_float, next_int
from fml_engine.contract.compiled.header import Header
from fml_engine.contract.compiled.jit import kernel
from fml_search.compiled.search import action_count, legal
from fml_search.compiled.values.layout import (
    FIRST_REWARDS,
    LONG_TRIP,
    SHORT_TRIP,
    Memory,
    Mind,
    Place,
)
from fml_search.compiled.values.learning import DISCOUNT, lure_of, worth_of

_HOLDS = 6  # lengths, each twice the last
_DOUBT = 0.99  # of a kept trip's value, for each move in which it does not come true
_EPSILON = 0.05


@kernel
def has_way_to_end(mind: Mind) -> bool:
    return mind.tilings > 1 and mind.best.length > 0 and mind.best.ended and mind.best.value > 0


@kernel
def begin_move(mind: Mind) -> None:
    """The rest of a trip that is being followed has to prove itself again."""
    best = mind.best
    best.length, mind.plan.stale = max(0, best.length - 1), True
    for tick in range(best.length):
        best.actions[tick] = best.actions[tick + 1]
    if best.length:
        mind.plan.length, best.proven = 0, False


@kernel
def plan_trip(mind: Mind, generator: Generator) -> None:
    """Most trips are short, and a few are very long. Every other one soon turns to exploring."""
    plan, best = mind.plan, mind.best
    number, mind.trips = mind.trips // 2 + 1, mind.trips + 1
    length = plan.greedy_until = min(SHORT_TRIP * (number & -number), LONG_TRIP)
    plan.hold = 1 << next_int(generator, _HOLDS) if mind.tilings > 1 else 1
    plan.repeats_until, plan.stale = 0, mind.calls < FIRST_REWARDS
    mind.trip.length, mind.trip.value = 0, 0.0
    if mind.trips % 2:
        plan.greedy_until = next_int(generator, 1 + next_int(generator, length // 2))
        length *= max(1, plan.hold // 2)
    if best.length and not best.proven:
        plan.repeats_until, plan.greedy_until, length = best.length, LONG_TRIP, best.length + 8
    elif has_way_to_end(mind):
        plan.repeats_until, length = next_int(generator, best.length), best.length + 8
        plan.greedy_until += plan.repeats_until
    plan.length = min(length, LONG_TRIP)


@kernel
def next_action(memory: Memory, generator: Generator, header: Header) -> int:
    mind, step = memory.mind, memory.mind.step
    plan, tick = mind.plan, mind.trip.length
    if tick < plan.repeats_until and step.source.legal >> mind.best.actions[tick] & 1:
        return int(mind.best.actions[tick])
    holds = tick > plan.greedy_until and step.source.legal >> step.action & 1
    if holds and next_float(generator) * plan.hold >= 1:
        return int(step.action)
    if next_float(generator) < _EPSILON:
        return legal(header, next_int(generator, action_count(header)))
    return best_action(memory, generator, step.source, tick < plan.greedy_until)


@kernel
def best_action(memory: Memory, generator: Generator, place: Place, greedy: bool) -> int:
    """By worth and then by lure, or by lure alone."""
    best, best_rank = 0, (-math.inf, 0.0, 0.0)
    for action in range(memory.entries.shape[1]):
        if place.legal >> action & 1:
            worth = worth_of(memory, place, action) if greedy else 0.0
            rank = worth, lure_of(memory, place, action), next_float(generator)
            if rank > best_rank:
                best, best_rank = action, rank
    return best


@kernel
def extend_trip(mind: Mind, done: bool) -> None:
    """Add the step that was just simulated."""
    trip, best, step = mind.trip, mind.best, mind.step
    gain = step.reward - mind.usual - step.ended * mind.usual * DISCOUNT / (1 - DISCOUNT)
    trip.value += gain * DISCOUNT ** float(trip.length)
    trip.actions[trip.length] = step.action
    trip.length += 1
    mind.plan.length = 0 if done else mind.plan.length
    if trip.length < mind.plan.length or mind.plan.stale:
        return
    if not step.ended:  # it is taken to go on as it began
        trip.value /= 1 - DISCOUNT ** float(trip.length)
    if best.length and not best.proven:
        best.value, best.proven = best.value * _DOUBT, True
        best.value = -math.inf if step.ended and trip.value <= 0 else best.value
    if not best.length or trip.value > best.value:
        best.value, best.length, best.ended, best.proven = trip.value, trip.length, step.ended, True
        for tick in range(trip.length):
            best.actions[tick] = trip.actions[tick]
