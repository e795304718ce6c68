"""The records of a model (the context) and of its state.

Inputs are read from *slots*. After the fixed ones come four blocks with a slot for each sensor or
symbol, then the user's own sensors, and last the cells of a small board.
"""

from typing import Annotated, Any

from numpy.typing import NDArray

from fml_engine.contract.compiled.header import MAX_ACTIONS, Header
from fml_engine.contract.compiled.jit import dtype_of, f64, flag, i32, i64

Array = NDArray[Any]

MAX_WIDTH = 512  # sensors or symbols
MAX_OWN = 16
MAX_INPUTS = 4_096  # of one question
MAX_ALL_INPUTS = 2**21
MAX_NODES = 2**20
MAX_OPTIONS = 2**22
MAX_TERMS, MAX_FACTORS = 64, 6
MAX_BINS = 1_025  # of one sensor
MAX_POLICY_NODES = 512
SMALL_BOARD = 64  # cells; if all boards are one such, places on it may be read

ACTION, ENDED, MARGIN, ROW, COLUMN, NEIGHBOUR = range(6)  # the margin is the ending's trend
ACROSS = -1, 1, 0, 0, -1, 1, -1, 1, -2, 2, 0, 0  # of each neighbour: sides, corners, two away
DOWN = 0, 0, -1, 1, -1, -1, 1, 1, 0, 0, -2, 2
RING = 8
BLOCKS = NEIGHBOUR + len(ACROSS)
NOW, NEXT, CHANGE, LOST = range(4)  # in a grid: counts before and after, cells gained and lost
CELLS = BLOCKS + 4 * MAX_WIDTH + MAX_OWN
SLOTS = CELLS + SMALL_BOARD
OUTSIDE = -1

# How an input reads: the slot; if it is the value; that symbol's number in the ring; the excess.
PLAIN, EQUALS, AROUND, HINGE = range(4)
GOES_ON, ENDS, IS_WON, IS_LOST = range(4)
LEAF = -1


class Input:
    slot: i32
    test: i32
    value: f64
    centre: f64  # taken off in a trend
    low: f64  # a product of several reads it within these
    high: f64


class Node:
    input: i32  # or `LEAF`, whose options are `low` to `high`, followed by the typical one
    low: i32
    high: i32
    threshold: f64  # a leaf's cases


class Option:
    cumulative: f64
    amount: f64
    keeps: flag  # the old value is added
    trends: flag  # and the trend


class Term:
    weight: f64
    count: i32
    factors: Annotated[list[int], "i4", MAX_FACTORS]  # inputs


class Question:
    oracle: i64  # the handle of an estimator that answers in place of the tree, or 0
    root: i32  # or `LEAF`, for what never changes
    first_input: i32
    input_count: i32
    first_answer: i32  # among the options: one for each label
    rounds: flag
    is_level: flag  # beyond the data's range its trend goes on level
    low: f64
    high: f64
    term_count: i32
    terms: Annotated[list[Term], Term, MAX_TERMS]


class Bin:
    """A stretch of a sensor's values in the training data."""

    low: f64
    high: f64
    margin: f64  # so far beyond it, a value is still in the data
    row: i32  # of the counts
    is_category: flag  # so its neighbours are nothing like it


_MOST_COUNTS = (MAX_POLICY_NODES + MAX_WIDTH * MAX_BINS) * MAX_ACTIONS


class Support:
    spread: f64  # of the rewards
    survival_share: f64
    steered: Annotated[list[int], "u1", MAX_WIDTH]  # the actions move a sensor
    matters: Annotated[list[int], "u1", MAX_WIDTH]  # a sensor counts towards the distance
    first_bins: Annotated[list[int], "i4", MAX_WIDTH + 1]  # of each sensor
    nodes: Annotated[list[Node], Node, MAX_POLICY_NODES]
    bins: Annotated[list[Bin], Bin, MAX_WIDTH * MAX_BINS]
    counts: Annotated[list[int], "i4", _MOST_COUNTS]  # [rows, actions] of training transitions


class Model:
    width: i32
    action_count: i32
    keeps_actions: flag  # the legal ones stay as they were seen; else they are predicted
    has_masks: flag  # some action has a question
    barred: Annotated[list[int], "u1", MAX_ACTIONS]  # where it is illegal, it does nothing
    anchors: Annotated[list[int], "u1", MAX_WIDTH]  # the symbols round which legality is read
    pessimistic: flag  # it is a planner's, and has its `support`
    is_grid: flag
    wraps: flag
    # For each sensor or symbol, the ending, the reward, and whether each action is illegal.
    questions: Annotated[list[Question], Question, MAX_WIDTH + 2 + MAX_ACTIONS]
    inputs: Annotated[list[Input], Input, MAX_ALL_INPUTS]
    nodes: Annotated[list[Node], Node, MAX_NODES]
    options: Annotated[list[Option], Option, MAX_OPTIONS]
    support: Annotated[Support, Support]


class World:
    """Reals follow: the values or cells, and as scratch the next ones, the slots and a row."""

    header: Annotated[Header, Header]
    likeliest: flag
    is_planners: flag  # an action that is not on offer is replaced by one that is
    guesses_legal: flag  # the legal actions were not seen
    rows: i32
    columns: i32
    own: Annotated[list[float], "f8", MAX_OWN]
    cases: Annotated[list[int], "i4", MAX_ACTIONS]  # if pessimistic: behind each action here
    distance: f64  # and from the data, as a sum of shares of the sensors' ranges


MODEL, WORLD, INPUT, NODE, OPTION, BIN = map(dtype_of, (Model, World, Input, Node, Option, Bin))
WORLD_BYTES = WORLD.itemsize
