"""The baselines' records."""

from fml_engine.contract.compiled.jit import dtype_of, f64, flag


class Tally:
    """The samples that began with one action."""

    visits: f64
    value: f64  # their mean, or their best


class Node:
    """Of OLETS. An iteration ends at the node whose state it evaluates."""

    visits: f64
    total: f64
    endings: f64
    ending_total: f64
    expectimax: f64
    taboo: f64
    reached: flag  # during this move


TALLY, NODE = dtype_of(Tally), dtype_of(Node)
