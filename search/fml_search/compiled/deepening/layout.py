"""The records of a depth-first search, which can be paused."""

from typing import Annotated

from fml_engine.contract.compiled.generator import Generator
from fml_engine.contract.compiled.jit import dtype_of, f64, flag, i32, i64

MAX_DEPTH = 2_000  # as long as a game may last


class Frame:
    """A state on the path."""

    key: i64  # its hash
    entered_at: i64  # the search's `steps` at that time
    value: f64  # the best goal found below it, or `NONE`
    best: i32  # the move that leads there
    move: i32  # being tried
    first: i32  # the index among the legal moves of the one that is tried first
    tried: i32  # moves so far
    complete: flag  # every line so far was followed to its end


class Traversal:
    generator: Annotated[Generator, Generator]
    shuffles: flag  # each state's first move is a random one, and not its best
    stopping: flag  # store what is known along the path, and end
    limit: i64  # of the depth
    height: i64  # frames on the path; 0 before the search and after it
    steps: i64  # moves simulated
    cutoffs: i64  # new states at the limit
    best_value: f64  # to be beaten
    plan_length: i64
    plan: Annotated[list[int], "i4", MAX_DEPTH]  # [depth], the moves to `best_value`
    frames: Annotated[list[Frame], Frame, MAX_DEPTH + 1]  # [depth]


TRAVERSAL = dtype_of(Traversal)
