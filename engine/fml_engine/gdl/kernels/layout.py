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
    """A rule's conditions that lie in one word. The rule's last test also sets its heads."""

    mask: i64  # the bits that it reads
    wanted: i64  # their values
    heads: i64  # the bits that it sets; 0 in all but a rule's last test
    source: u32  # the word that it reads
    target: u32  # the word that it writes
    carried: u32  # only heads whose bit is set in this word count, so frame rules share a test
    inverted: flag  # with `wanted` 0, it passes if any bit of `mask` is set


class Group:
    """Rules that are tried only if their trigger holds, which is one of the bits of `mask`."""

    mask: i64
    source: u32
    first_start: u32  # bit b has the tests from starts[first_start + b] up to the next start
    again: i32  # the group to go back to until nothing changes, at the end of a cycle; or -1


class Payoff:
    """A ground `goal` atom."""

    atom: i32  # its bit
    player: i32
    value: f64  # 0 to 100, or NaN if the rules give anything else


class Network:
    """The head of the context.

    Five arrays follow: the tests, the groups, the payoffs, the mask of the fluents that are no step
    counter, and the starts, which are indices into the tests.
    """

    referee: i64  # the handle that is called back when the rules break GDL's promises
    ends: Annotated[list[int], "i8", 5]  # [arrays]: where each ends, in bytes
    programs: Annotated[list[int], "i8", 4]  # [programs + 1]: the first group of each
    fluent_words: i64
    legal: Annotated[list[int], "i8", MAX_PLAYERS + 1]  # [players + 1]: first word of moves
    next_word: i64  # the first word of the next fluents
    terminal: i64  # its bit


class Board:
    """The head of a state. Its words follow, as int64."""

    header: Annotated[JointHeader, JointHeader]
    goals: Annotated[list[float], "f8", MAX_PLAYERS]  # [players]: 0 to 100, once done
    timeless: flag  # the hash leaves out the step counters


TEST, GROUP, PAYOFF, NETWORK, BOARD = map(dtype_of, (Test, Group, Payoff, Network, Board))
NETWORK_BYTES, BOARD_BYTES = NETWORK.itemsize, BOARD.itemsize
