"""The records of an evolution."""

from typing import Annotated, NamedTuple

from numba import from_dtype, types

from fml_engine.contract.compiled.jit import BYTES, Bytes, dtype_of, f64, i64
from fml_search.compiled.search import Array

MAX_LENGTH = 100


class Plan:
    """An individual. It reaches the state after its genes, or else the ends of its rollouts."""

    fitness: f64  # the mean `base_value` of the states reached; -inf until evaluated
    tie_break: f64  # random
    undecided: f64  # the share of those states that are neither won nor lost
    score: f64  # their scores, summed and divided by the number of all states
    decided: f64  # likewise for `SCALED_WIN` and `SCALED_LOSS`, over the won and lost states
    played: i64  # genes simulated
    genes: Annotated[list[int], "u1", MAX_LENGTH]  # [position], an action


class FirstAction:
    """The plans of this move that began with one action."""

    evaluations: i64
    best: f64  # fitness


class Arm:
    """An arm of a mutation bandit."""

    pulls: f64
    gain: f64  # in scaled fitness: the largest for a position, the mean for an action


class Node:
    """A node of the statistical tree."""

    visits: f64
    total: f64  # of fitness
    scaled_total: f64  # of `scaled` fitness


PLAN, FIRST_ACTION, ARM, NODE = map(dtype_of, (Plan, FirstAction, Arm, Node))


class Evolution(NamedTuple):
    population: int
    length: int
    rollouts: int
    bandit_mutation: bool
    statistical_tree: bool
    choose_by_ucb: bool
    plans: Array  # [2 * population + 1]: the population, its children, and a trial
    first_actions: Array  # [action]
    position_arms: Array  # [position]
    action_arms: Array  # [position, action]
    nodes: Array  # [node]; these three are a `TableTree`
    children: Array  # [node, action]
    tree_size: Array  # [1]
    spare: Bytes  # a state for rollouts


EVOLUTION = types.NamedTuple(
    [
        *[types.int64] * 3,
        *[types.boolean] * 3,
        *(from_dtype(record)[::1] for record in (PLAN, FIRST_ACTION, ARM)),
        from_dtype(ARM)[:, ::1],
        from_dtype(NODE)[::1],
        types.int32[:, ::1],
        types.int64[::1],
        BYTES,
    ],
    Evolution,
)
