"""The records of a batch. Fields that end in `_at` are addresses, unless they say otherwise."""

from typing import Annotated

from numba import types

from fml_engine.contract.compiled.facts import MAX_TYPES
from fml_engine.contract.compiled.header import MAX_ACTIONS
from fml_engine.contract.compiled.jit import BYTES, dtype_of, f64, flag, i8, i64

MAX_CHANNELS = 62  # that are packed into one number
SPRITES, GRID, VALUES = range(3)  # what is shown
RESTART, STAY = -1, -2  # in place of an action
DRAW = types.FunctionType(types.void(BYTES, BYTES, BYTES, BYTES))


class Channel:
    """A cell's number is the sum of each channel's weight times its value above `low`."""

    weight: i64
    low: i64
    offset: i64  # from the cell, in an observation's bytes


class Rules:
    """What all environments of a batch have in common."""

    shows: i64
    max_ticks: i64
    waits_if_illegal: flag
    action_count: i64
    actions: Annotated[list[int], "u1", MAX_ACTIONS]  # the state's number of each
    always_legal: i64  # a mask of the state's numbers
    rows: i64  # of an observation
    columns: i64
    row_bytes: i64  # its strides
    column_bytes: i64
    value_bytes: i64
    is_boolean: flag
    bit_bytes: i64  # if channel c is bit c and takes a byte: from one channel to the next; else 0
    channel_count: i64
    channels: Annotated[list[Channel], Channel, MAX_CHANNELS]  # of a grid, the heaviest first


class Start:
    """The first state of an episode. A memory holds the `Facts`, or what a drawing remembers."""

    context_at: i64
    context_bytes: i64
    state_at: i64
    state_used: i64
    state_bytes: i64
    memory_at: i64
    memory_used: i64
    memory_bytes: i64
    legend_at: i64
    legend_bytes: i64
    canvas_bytes: i64
    amounts_offset: i64  # from the start of a slot's buffer
    rows: i64
    columns: i64
    channels: Annotated[list[int], "i2", MAX_TYPES]  # by type; -1 if it is not shown


class Slot:
    """One environment. Its buffer holds the state, and after that the memory."""

    buffer_at: i64
    start_at: i64
    seed: i64  # of its episode
    reward: f64  # this and the rest are of the last step
    health: i64
    terminated: flag
    truncated: flag
    outcome: i8


RULES, START, SLOT = map(dtype_of, (Rules, Start, Slot))
