"""The records of decoupled UCT. Goals run from 0 to 100."""

from typing import Annotated

from fml_engine.contract.compiled.generator import Generator
from fml_engine.contract.compiled.jit import dtype_of, f64, i32, i64
from fml_engine.contract.compiled.multiplayer import MAX_MOVES, MAX_PLAYERS

MAX_DEPTH = 256


class Node:
    """A joint move leads to another node for each set of legal moves that it can bring."""

    key: i64  # a hash of the joint move and of the legal moves after it
    first_child: i32
    sibling: i32
    first_edge: i32  # each player's follow the last one's; NONE until a move is chosen here
    visits: i32
    counts: Annotated[list[int], "i2", MAX_PLAYERS]  # [player], its edges
    joint: Annotated[list[int], "i4", MAX_PLAYERS]  # [player], its move into this node
    totals: Annotated[list[float], "f8", MAX_PLAYERS]  # [player], the sum of its goals


class Edge:
    """One player's move at a node, whatever the others played."""

    move: i32
    visits: i32
    total: f64  # of the player's goals


class Memory:
    """The settings of a tree, and its simulation in progress."""

    generator: Annotated[Generator, Generator]
    exploration: f64  # C in the formula
    log_factor: f64  # by which the parent's visits are multiplied inside the logarithm
    tree_depth: i64  # joint moves, at most
    playout_depth: i64  # likewise
    horizon: i64  # turns from the root, after which the game's estimate counts
    tries: i64  # moves among which a playout takes the best by that estimate
    turns: i64  # that this simulation has finished
    mover: i64  # whose turn it is; NONE if several move
    node_count: i64
    edge_count: i64
    counts: Annotated[list[int], "i4", MAX_PLAYERS]  # [player], the legal moves just listed
    goals: Annotated[list[float], "f8", MAX_PLAYERS]  # [player], at the simulation's end
    path: Annotated[list[int], "i4", MAX_DEPTH + 1]  # [depth], a node or `NONE`
    chosen: Annotated[list[int], "i4", MAX_DEPTH * MAX_PLAYERS]  # [depth, player], an edge


NODE, EDGE, MEMORY = dtype_of(Node), dtype_of(Edge), dtype_of(Memory)
KEY_CAPACITY = MAX_PLAYERS + MAX_PLAYERS * MAX_MOVES  # a joint move, then each player's legal ones
