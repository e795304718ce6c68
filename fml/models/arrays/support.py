"""Where the training data lies, and which actions were tried there.

The cases behind an action in a state are the fewest among: those in the state's bin of each sensor,
and those in its leaf of a tree that predicts the logged action. The bins find what was never tried
at some value of one sensor, and the tree what was never tried under a combination.
"""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from fml.models.arrays.compiled.layout import BIN, LEAF, MAX_BINS, NODE, Array
from fml.models.arrays.influence import influences
from fml.models.arrays.oblique import nodes_of, split_at_oblique_borders
from fml.models.arrays.schema import Schema
from fml.models.core.table import Tree
from fml_datasets.dataset import Dataset
from fml_engine.contract.space import Sensor

_FEW_VALUES = 16  # each of so many gets a separate bin
_CASES_PER_ACTION = 8  # in a bin of several values; an even policy then misses one with p < e^-8
_FEW_CASES = 3  # where so many are expected, there are none with p = 5%
_MOST_QUANTILES = 32
_MARGIN = 0.05  # of a sensor's range: a value so near to a case is still in the data
_MOST_LEAVES, _MOST_ROWS = 256, 20_000


class Support(NamedTuple):
    bins: list[Array]  # for each sensor, its `Bin`s in rising order
    nodes: Array  # of the tree; `feature` is a sensor, and each node's place is its row of `counts`
    counts: Array  # [nodes and bins, actions] of training transitions
    controllable: list[bool]  # for each sensor: the actions move it
    relevant: list[bool]  # for each sensor: leaving its data is penalised
    spread: float  # of the rewards; if they are all alike, their size or at least 1
    survival_share: float  # as `_survival_share` says


def support_of(schema: Schema, trees: list[Tree] | None, data: Dataset) -> Support:
    """Return the support of the training data. Of a grid, it only counts each action's cases.

    Without `trees`, as when an estimator predicts, every sensor is relevant.
    """
    space, action_count = schema.space, len(schema.space.actions)
    pairs = [(list(map(space.actions.index, it.space.actions)), it.actions) for it in data.episodes]
    actions = np.concatenate([np.take(numbers, places) for numbers, places in pairs])
    states = np.zeros((len(actions), 0))
    if space.sensors:
        states = np.vstack([space.converted(it.states[:-1], it.space) for it in data.episodes])
    nodes, leaves = _policy_tree(states, actions, action_count)
    counts, bins = [_tally(leaves, actions, len(nodes), action_count)], []
    for place in np.flatnonzero(nodes["feature"] != LEAF)[::-1]:  # children come after their parent
        counts[0][place] = counts[0][nodes["low"][place]] + counts[0][nodes["high"][place]]
    nodes, counts[0] = split_at_oblique_borders(nodes, counts[0], leaves, states, actions)
    controllable, relevant = influences(schema, trees)
    for index, (sensor, column) in enumerate(zip(space.sensors, states.T, strict=True)):
        sensor_bins, rows, are_quantiles = _bins(sensor, column, action_count)
        counts.append(_tally(rows, actions, rows.max() + 1, action_count))
        if are_quantiles:
            at_ends = _FEW_CASES if relevant[index] else _CASES_PER_ACTION
            _bridge_sampling_gaps(counts[-1], _CASES_PER_ACTION, at_ends)
        elif controllable[index] and not sensor.categorical:  # an amount, not a code
            _bridge_sampling_gaps(counts[-1], _FEW_CASES, _FEW_CASES)
        sensor_bins["row"] += sum(map(len, counts[:-1]))
        bins.append(sensor_bins)
    low, high = schema.rewards
    spread = high - low or max(1.0, abs(low))
    survival_share = _survival_share(data, high)
    return Support(bins, nodes, np.vstack(counts), controllable, relevant, spread, survival_share)


def _survival_share(data: Dataset, highest: float) -> float:
    """Return the least reward of a step that goes on, as a share of the `highest` of all.

    It is 0 unless episodes can end and every such step pays.
    """
    going_on = np.concatenate([it.rewards[: len(it) - it.terminated] for it in data.episodes])
    can_end = any(it.terminated for it in data.episodes)
    if can_end and going_on.size and going_on.min() > 0:
        return float(going_on.min() / highest)
    return 0.0


def _bridge_sampling_gaps(counts: Array, between: float, at_ends: float) -> None:
    """Where an action may have missed a run of bins by chance, lend them the next bin's cases.

    That is where fewer than so many of its cases are expected, `between` bins that have some or
    `at_ends` of the range. `counts` is [bins, actions], and is changed in place.
    """
    shares = counts.sum(axis=1) / counts.sum()
    for cases in counts.T:
        total, tried = cases.sum(), np.flatnonzero(cases).tolist()
        for edges in pairwise([-1, *tried, len(cases)] if tried else []):
            run, sides = slice(edges[0] + 1, edges[1]), [it for it in edges if it in tried]
            if total * shares[run].sum() < (between if sides[1:] else at_ends):
                cases[run] = cases[sides].min()


def _tally(rows: Array, actions: Array, row_count: int, action_count: int) -> Array:
    """Return [rows, actions]: the number of cases with each."""
    pairs = np.bincount(rows * action_count + actions, minlength=row_count * action_count)
    return pairs.reshape(row_count, action_count)


def _bins(sensor: Sensor, column: Array, action_count: int) -> tuple[Array, Array, bool]:
    """Return the bins, each case's row of counts, and whether the rows are quantiles.

    A gap in the data parts two bins of a row.
    """
    values, places, repeats = np.unique(column, return_inverse=True, return_counts=True)
    is_category = sensor.categorical and len(values) <= MAX_BINS
    margin = 0.0 if is_category else np.ptp(values) * max(_MARGIN, 2 / len(column))
    is_complete = bool((values == np.rint(values)).all())
    if are_few := is_category or len(values) <= min(_FEW_VALUES, len(column) / (2 - is_complete)):
        rows = np.arange(len(values))
    else:
        quantiles = min(_MOST_QUANTILES, max(1, len(column) // (_CASES_PER_ACTION * action_count)))
        middles = (np.cumsum(repeats) - repeats / 2) / len(column)
        rows = np.unique((middles * quantiles).astype(int), return_inverse=True)[1]
    firsts = np.flatnonzero(np.r_[True, (np.diff(rows) > 0) | (np.diff(values) > 2 * margin)])
    bins = np.zeros(len(firsts), BIN)
    bins["low"], bins["high"] = values[firsts], values[np.r_[firsts[1:], len(values)] - 1]
    bins["margin"], bins["row"], bins["is_category"] = margin, rows[firsts], is_category
    return bins, rows[places], not are_few


def _policy_tree(states: Array, actions: Array, action_count: int) -> tuple[Array, Array]:
    """Return the nodes, and each case's leaf. A split is kept if it shortens the description.

    Among sensors of many values, greedy splits miss a rule such as an exclusive or. So a second
    tree reads only those of few values, and the one with the shorter description is taken.
    """
    if not states.size:
        return np.array([(LEAF, 0, 0, 0.0)], NODE), np.zeros(len(actions), int)
    from sklearn.tree import DecisionTreeClassifier

    rows = np.random.default_rng(0).permutation(len(actions))[:_MOST_ROWS]
    bits = math.log2(len(rows) * states.shape[1]) + (action_count - 1) * math.log2(len(rows)) / 2

    def grown(sensors: Array) -> tuple[float, Array, Array]:
        classifier = DecisionTreeClassifier(
            criterion="entropy",
            max_leaf_nodes=_MOST_LEAVES,
            ccp_alpha=bits / len(rows),
            random_state=0,
        )
        tree = classifier.fit(states[rows][:, sensors], actions[rows]).tree_
        length = (tree.impurity * tree.n_node_samples + bits)[tree.children_left < 0].sum()
        return length, nodes_of(tree, sensors), classifier.apply(states[:, sensors])

    every = np.arange(states.shape[1])
    few = every[[len(np.unique(it)) <= _FEW_VALUES for it in states[rows].T]]
    trees = map(grown, [every, few] if 1 < len(few) < len(every) else [every])
    return min(trees, key=lambda it: it[0])[1:]


def outside(support: Support, values: Array) -> dict[int, float]:
    """Return each sensor whose value is outside the data, with the nearest value in it."""
    nearest_values = {}
    for sensor, (bins, value) in enumerate(zip(support.bins, values, strict=False)):
        nearest = np.clip(value, bins["low"], bins["high"])
        if (abs(nearest - value) > bins["margin"]).all():
            nearest_values[sensor] = float(nearest[abs(nearest - value).argmin()])
    return nearest_values
