"""What a value search keeps from move to move."""

from typing import Annotated, Any, NamedTuple

from numpy.typing import NDArray

from fml_engine.contract.compiled.facts import MAX_VALUES
from fml_engine.contract.compiled.jit import dtype_of, f32, f64, flag, i32, i64

Array = NDArray[Any]

TILINGS = 8
SHORT_TRIP, LONG_TRIP = 32, 512  # ticks
FIRST_REWARDS = 32
MIXED = -1


class Place:
    """A position, as the tiles that it lies in. Without real values it has one, its own."""

    digest: i64
    legal: i64  # a bit for each action
    tiles: Annotated[list[int], "i4", TILINGS]


class Step:
    """One that was simulated."""

    source: Annotated[Place, Place]
    target: Annotated[Place, Place]
    reward: f64
    action: i32
    ended: flag


class Entry:
    """For one tile and action. A position's worth and lure are the means over its tiles."""

    worth: f64  # the discounted return, less that of the usual reward for ever
    staleness: f32  # 1 less the lure, which is the discounted nearness of something untried
    tries: i32
    sequel: i32  # of the step's result, or `MIXED` once it has had two


class Axis:
    continuous: flag  # it has been seen between whole numbers
    low: f64
    high: f64
    origin: f64
    span: f64  # that the tiles were cut for


class Trip:
    """Actions that were simulated from the root."""

    value: f64  # discounted, less that of the usual reward for ever
    ended: flag
    proven: flag  # from the present root
    length: i32
    actions: Annotated[list[int], "u1", LONG_TRIP]


class Plan:
    """Of the present trip: it repeats the best one, then is greedy, and then explores."""

    repeats_until: i32
    greedy_until: i32
    length: i32
    hold: i32  # mean ticks for which it keeps to an action as it explores
    stale: flag  # it set out from an earlier root, or before the usual reward was settled


class Mind:
    width: i32  # values
    tilings: i32
    outgrown: flag  # the tiles no longer fit the values
    tiles_used: i64
    written: i64  # steps ever stored
    oldest: i64
    replayed: i64  # the step that is learned from next
    calls: i64
    usual: f64  # the mean of the first rewards
    trips: i64
    trip: Annotated[Trip, Trip]
    best: Annotated[Trip, Trip]  # of this move
    plan: Annotated[Plan, Plan]
    root: Annotated[Place, Place]
    step: Annotated[Step, Step]
    readings: Annotated[list[list[float]], "f8", 3, MAX_VALUES]  # at the root, source and target
    axes: Annotated[list[Axis], Axis, MAX_VALUES]


MIND, STEP, ENTRY = dtype_of(Mind), dtype_of(Step), dtype_of(Entry)
AT_ROOT, AT_SOURCE, AT_TARGET = range(3)


class Memory(NamedTuple):
    mind: Mind
    steps: Array  # a ring
    readings: Array  # [steps, 2, values]: of their sources and targets
    keys: Array  # of the tiles, as a hash table whose length is a power of two
    entries: Array  # [tiles, actions]
