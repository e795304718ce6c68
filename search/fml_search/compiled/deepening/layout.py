"""The records of a depth-first walk, which can be paused."""

from typing import Annotated

from fml_engine.contract.compiled.generator import Generator
from fml_engine.contract.compiled.jit import dtype_of, f64, flag, i32, i64

MAX_DEPTH = 2_000  # as long as a game may last


class Frame:
    """A state on the path."""

    key: i64
    since: i64  # the walk's steps when it was entered
    value: f64
    best: i32
    move: i32  # being tried
    first: i32  # the place among the legal moves of the one that is tried first
    tried: i32
    complete: flag


class Walk:
    generator: Annotated[Generator, Generator]
    shuffles: flag  # each state's first move is a random one, and not its best
    stopping: flag  # store what is known along the path, and end
    limit: i64  # of the depth
    height: i64  # frames on the path; 0 before the walk and after it
    steps: i64
    cuts: i64  # new states at the limit
    best_value: f64  # to be beaten
    plan_length: i64
    plan: Annotated[list[int], "i4", MAX_DEPTH]
    frames: Annotated[list[Frame], Frame, MAX_DEPTH + 1]


WALK = dtype_of(Walk)
