"""The records of a model (the context) and of its state.

Features are read from *slots*, a vector of reals that a step fills as it goes. After the fixed ones
come four blocks with a slot for each sensor or symbol, then the custom sensors and what is
remembered of earlier steps, and last the cells of a small board.
"""

from typing import Annotated, Any

from numpy.typing import NDArray

from fml_engine.contract.compiled.header import MAX_ACTIONS, Header
from fml_engine.contract.compiled.jit import dtype_of, f64, flag, i32, i64

Array = NDArray[Any]

MAX_WIDTH = 512  # sensors or symbols
MAX_CUSTOM = 16  # sensors, with the values that are remembered
MAX_FEATURES = 4_096  # of one target
MAX_ALL_FEATURES = 2**21
MAX_NODES = 2**20
MAX_OPTIONS = 2**22
MAX_TERMS, MAX_FACTORS = 64, 6
MAX_BINS = 1_025  # of one sensor
MAX_POLICY_NODES = 512
MAX_WITHHELD = 32  # steps
SMALL_BOARD = 64  # cells; if all boards are one such, places on it may be read

ACTION, ENDED, MARGIN, ROW, COLUMN, NEIGHBOUR = range(6)  # the margin is the ending's trend
ACROSS = -1, 1, 0, 0, -1, 1, -1, 1, -2, 2, 0, 0  # of each neighbour: sides, corners, two away
DOWN = 0, 0, -1, 1, -1, -1, 1, 1, 0, 0, -2, 2
RING = 8  # the first so many neighbours
BLOCKS = NEIGHBOUR + len(ACROSS)
NOW, NEXT, CHANGE, LOST = range(4)  # in a grid: counts before and after, cells gained and lost
CELLS = BLOCKS + 4 * MAX_WIDTH + MAX_CUSTOM
SLOTS = CELLS + SMALL_BOARD
OUTSIDE = -1  # the symbol beyond the edge

# A feature of slot x and value v is: x; [x == v]; the count of v in the ring; max(0, x - v).
PLAIN, EQUALS, AROUND, HINGE = range(4)
GOES_ON, ENDS, IS_WON, IS_LOST = range(4)
LEAF = -1
THE_ACTION, ONE_STEP_LATER = -1, -2  # in place of the sensor that a remembered value comes from
NO_ACTION = -1  # is remembered of the steps before the first


class RawFeature:
    """A `factored.schema.RawFeature`."""

    slot: i32
    test: i32
    value: f64
    centre: f64
    low: f64
    high: f64


class Node:
    feature: i32  # or `LEAF`, whose options are `low` to `high`, followed by the typical one
    low: i32  # the next node if the feature is at most `threshold`
    high: i32
    threshold: f64  # in a leaf, the number of its training cases


class Option:
    """An `Effect` that a leaf may draw."""

    cumulative: f64  # probability of this option and the leaf's earlier ones
    amount: f64
    adds_old: flag
    adds_trend: flag


class Term:
    weight: f64
    count: i32
    factors: Annotated[list[int], "i4", MAX_FACTORS]  # [count], among the target's features


class Target:
    estimator: i64  # the handle of an estimator that predicts in place of the tree, or 0
    root: i32  # or `LEAF`, for what never changes
    first_feature: i32
    feature_count: i32
    first_effect: i32  # among the options: one for each label
    rounds: flag  # to a whole number
    clips_trend: flag  # every term clips its features to their range, not only products
    low: f64  # the prediction is clipped to [low, high]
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
    """As in `arrays/support.py`."""

    spread: f64  # of the rewards
    survival_share: f64
    controllable: Annotated[list[int], "u1", MAX_WIDTH]  # [sensors]: the actions move it
    relevant: Annotated[list[int], "u1", MAX_WIDTH]  # [sensors]: it counts towards the distance
    first_bins: Annotated[list[int], "i4", MAX_WIDTH + 1]  # [sensors + 1], places in `bins`
    nodes: Annotated[list[Node], Node, MAX_POLICY_NODES]  # of the tree of the logged actions
    bins: Annotated[list[Bin], Bin, MAX_WIDTH * MAX_BINS]
    counts: Annotated[list[int], "i4", _MOST_COUNTS]  # [rows, actions] of training transitions


class Model:
    width: i32  # sensors or symbols
    action_count: i32
    keeps_actions: flag  # the legal ones stay as they were seen; else they are predicted
    has_masks: flag  # the legality of some action is a target
    barred: Annotated[list[int], "u1", MAX_ACTIONS]  # [actions]: does nothing where it is illegal
    anchors: Annotated[list[int], "u1", MAX_WIDTH]  # [symbols]: legality is read round it
    pessimistic: flag  # it is for a planner, and `support` is filled
    is_grid: flag
    wraps: flag
    sources: Annotated[list[int], "i4", MAX_CUSTOM]  # of the remembered places of `World.custom`
    # For each sensor or symbol, the ending, the reward, and whether each action is illegal.
    targets: Annotated[list[Target], Target, MAX_WIDTH + 2 + MAX_ACTIONS]
    features: Annotated[list[RawFeature], RawFeature, MAX_ALL_FEATURES]
    nodes: Annotated[list[Node], Node, MAX_NODES]
    options: Annotated[list[Option], Option, MAX_OPTIONS]
    support: Annotated[Support, Support]


class World:
    """A state. Reals follow: the values or cells, and as scratch the next ones, slots and a row."""

    header: Annotated[Header, Header]
    likeliest: flag  # take the most likely effects in place of samples
    is_planning: flag  # an action that is not listed is replaced by one that is
    predicts_legal: flag  # the legal actions were not seen
    rows: i32
    columns: i32
    custom: Annotated[list[float], "f8", MAX_CUSTOM]  # the custom sensors, then what is remembered
    first_remembered: i32
    end_remembered: i32
    cases: Annotated[list[int], "i4", MAX_ACTIONS]  # [actions], if pessimistic: tried like here
    distance: f64  # if pessimistic: from the data, as a sum of shares of the sensors' ranges
    unlisted: i64  # a mask of the actions that are withheld in this position
    withheld_count: i64
    withheld: Annotated[list[int], "i8", MAX_WITHHELD]  # `mix(position hash, action)` of each


MODEL, WORLD, FEATURE = map(dtype_of, (Model, World, RawFeature))
NODE, OPTION, BIN = map(dtype_of, (Node, Option, Bin))
WORLD_BYTES = WORLD.itemsize
