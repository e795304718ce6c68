"""The records of the beam search."""

from typing import Annotated, NamedTuple

from fml_engine.contract.compiled.jit import Bytes, dtype_of, f64, i32, i64
from fml_search.compiled.search import Array

MAX_LAYER = 1_024  # results of one tick
MAX_HORIZON = 64
UNTRIED, END = -1, -2  # as a child


class Node:
    digest: i64
    gain: f64  # the most discounted reward with which it was reached
    cell: i32  # of the avatar
    rank: i32  # among those of its tick with that cell
    like: i32  # itself if it stayed in the beam, or else the node that stands in for it


class Edge:
    reward: f64  # with what an ending is worth
    value: f64  # Q, if the action takes effect
    after: f64  # the value of the node, if this action was the last to take effect
    child: i32


class Beam:
    stickiness: f64
    unit: f64  # the largest reward of the episode's searches, in size
    last_action: i64
    horizon: i64  # ticks
    calls: i64  # about what a move has
    plan_length: i64
    plan: Annotated[list[int], "i4", MAX_HORIZON]  # the best actions of the last move, from this on


NODE, EDGE, BEAM = dtype_of(Node), dtype_of(Edge), dtype_of(Beam)


class Memory(NamedTuple):
    beam: Beam
    work: Bytes
    states: Array  # [2, MAX_LAYER, bytes]: those of this tick and the next, in turns
    order: Array  # [MAX_LAYER]
    nodes: Array
    edges: Array  # [nodes, actions]
