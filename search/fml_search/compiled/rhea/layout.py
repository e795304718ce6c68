"""The memory of an evolution."""

from typing import Annotated, Any, NamedTuple

from numba import from_dtype, types
from numpy.typing import NDArray

from fml_engine.contract.compiled.jit import BYTES, Bytes, dtype_of, f64, i64

MAX_LENGTH = 100


class Plan:
    fitness: f64  # the mean `base_value` of the states reached; -inf until evaluated
    luck: f64  # breaks ties
    undecided: f64  # the share of those states that are neither won nor lost
    score: f64  # their scores, summed and divided by the number of all states
    decided: f64  # likewise for the others, at their fixed places on the scale
    played: i64  # genes simulated
    genes: Annotated[list[int], "u1", MAX_LENGTH]


class First:
    """The plans of this move that began with one action."""

    evaluations: i64
    best: f64


class Arm:
    pulls: f64
    gain: f64  # in scaled fitness: the largest for a position, the mean for an action


class Node:
    visits: f64
    total: f64  # of fitness
    scaled_total: f64


PLAN, FIRST, ARM, NODE = map(dtype_of, (Plan, First, Arm, Node))


class Evolution(NamedTuple):
    population: int
    length: int
    rollouts: int
    bandit_mutation: bool
    statistical_tree: bool
    choose_by_ucb: bool
    plans: NDArray[Any]  # the population, room for as many children, and one for a trial
    firsts: NDArray[Any]  # [action]
    position_arms: NDArray[Any]  # [position]
    action_arms: NDArray[Any]  # [position, action]
    nodes: NDArray[Any]  # these three are a `TableTree`
    children: NDArray[Any]
    tree_size: NDArray[Any]
    spare: Bytes  # a state for rollouts


EVOLUTION = types.NamedTuple(
    [
        *[types.int64] * 3,
        *[types.boolean] * 3,
        *(from_dtype(record)[::1] for record in (PLAN, FIRST, ARM)),
        from_dtype(ARM)[:, ::1],
        from_dtype(NODE)[::1],
        types.int32[:, ::1],
        types.int64[::1],
        BYTES,
    ],
    Evolution,
)
