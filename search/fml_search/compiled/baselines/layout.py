"""The baselines' records."""

from fml_engine.contract.compiled.jit import dtype_of, f64, flag


class ActionStats:
    """The samples that began with one action."""

    visits: f64
    value: f64  # their mean, or their best


class Node:
    """A node of OLETS. An iteration ends at the node whose state it evaluates."""

    visits: f64
    total: f64  # of the values backed up
    endings: f64  # iterations that ended here
    ending_total: f64  # of their values
    expectimax: f64
    taboo: f64  # the penalty for a cell in which the avatar has recently been
    reached: flag  # during this move


ACTION_STATS, NODE = dtype_of(ActionStats), dtype_of(Node)
