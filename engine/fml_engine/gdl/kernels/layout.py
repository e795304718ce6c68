"""The records of a network (the context) and of its state.

Each atom is one bit of the state's words. The first word is all ones; then come the fluents, the
legal moves, the moves played, the next fluents, and all other atoms.
"""

from typing import Annotated

from fml_engine.contract.compiled.jit import dtype_of, f64, flag, i32, i64
from fml_engine.contract.compiled.multiplayer import MAX_PLAYERS, JointHeader

BITS = 62  # of a word, so that it is never negative and a hash loses none of it
ONES = (1 << BITS) - 1
MAX_TICKS = 2_000
TURN, MOVE, END = range(3)  # programs: of legal and terminal, of next, and of the goals
NO_MOVE, TOO_MANY_MOVES, NO_GOAL, TWO_GOALS, ODD_GOAL, ENDLESS = range(6)

u32 = Annotated[int, "u4"]  # as an index, it spares the test for a negative one


class Test:
    """Of the conditions that a rule has in one word. The rule's last test sets its heads."""

    mask: i64
    wanted: i64
    heads: i64
    source: u32
    target: u32
    carried: u32  # a word in which a head must be set too: many rules that keep a fluent are one
    inverted: flag


class Group:
    """Rules that are tried only if their trigger holds, which is one of the bits of `mask`."""

    mask: i64
    source: u32
    first_start: u32  # each bit's tests lie between two of the starts
    again: i32  # the group to go back to until nothing changes, at the end of a cycle; or -1


class Payoff:
    atom: i32
    player: i32
    value: f64


class Network:
    """Tests, groups, payoffs, the mask of the fluents that are no counter, and starts follow."""

    referee: i64  # the handle that is called back when the rules break GDL's promises
    ends: Annotated[list[int], "i8", 5]  # of those arrays, in bytes
    programs: Annotated[list[int], "i8", 4]  # the first group of each
    fluent_words: i64
    legal: Annotated[list[int], "i8", MAX_PLAYERS + 1]  # the first word of each player
    next_word: i64
    terminal: i64


class Board:
    """The words follow."""

    header: Annotated[JointHeader, JointHeader]
    goals: Annotated[list[float], "f8", MAX_PLAYERS]
    timeless: flag  # the hash leaves out the step counters


TEST, GROUP, PAYOFF, NETWORK, BOARD = map(dtype_of, (Test, Group, Payoff, Network, Board))
NETWORK_BYTES, BOARD_BYTES = NETWORK.itemsize, BOARD.itemsize
