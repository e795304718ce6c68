"""The records of a model (the context) and of its state."""

from typing import Annotated

from fml_engine.contract.compiled.jit import dtype_of, f32, i32, i64
from fml_engine.contract.compiled.multiplayer import MAX_PLAYERS, JointHeader

LEAF = UNCHANGED = -1


class Node:
    feature: i32  # or `LEAF`
    low: i32  # the next node if the feature is false
    high: i32
    value: f32  # that a leaf predicts; or `UNCHANGED`


class Model:
    """Nodes follow. The first ones are the roots: of the schema's targets, then of its patterns."""

    fluents: i64
    patterns: i64
    first_moves: Annotated[list[int], "i8", MAX_PLAYERS + 1]  # [players + 1]


class Board:
    """Bytes follow: the fluents, the moves played or the patterns, legal moves, next fluents."""

    header: Annotated[JointHeader, JointHeader]
    last_tick: i64  # a model may never see the end, so it is cut here
    goals: Annotated[list[float], "f8", MAX_PLAYERS]  # [players], from 0 to `BEST_GOAL`


NODE, MODEL, BOARD = map(dtype_of, (Node, Model, Board))
MODEL_BYTES, BOARD_BYTES = MODEL.itemsize, BOARD.itemsize
