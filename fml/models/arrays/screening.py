"""Among many sensors, find the few that a target may depend on, before its table is made.

Otherwise each target would read all sensors, and a fit would take the square of their number. This
is feature screening (Fan and Lv, 2008) in two passes over arrays that all targets share: stepwise
linear regression, and then a search on the labels or on the bins of what that leaves. That search
is a greedy tree or, if `tree_free`, one for a Markov blanket.
"""

import math
from collections.abc import Iterable, Mapping

import numpy as np

from fml.models.arrays.compiled.layout import MAX_TERMS, Array
from fml.models.core.table import Feature, Table
from fml.models.factored.target_data import sample
from fml.models.induction.contingency import contingency
from fml.models.induction.feature_selection import greedy_tree, n_log_n

LEAST_SENSORS = 17  # fewer are all read by every target
_MOST_ROWS, _MOST_CELLS = 5_000, 800_000  # so a target costs no more with more sensors
_MOST_RANKS, _MOST_LABELS = 64, 32
_BITS_PER_LABEL = 2.0  # of a split, or noise in many labels would pay for it
_PAIR_ROWS, _MOST_PAIRS = 1_000, 2
_MOST_SPLIT = 16  # slots that a target's tree may read
_BINS = 0.02, 0.1, 0.3, 0.5, 0.7, 0.9, 0.98  # the quantiles at which residuals are cut
_EXACT = 1e-10  # of the squared changes; what is left then is rounding


class Screening:
    """`columns` has each slot's values, and `actions` the actions, both as [cases].

    The first `width` are the sensors' present values. A trend may use the slots `numeric`.
    """

    def __init__(
        self,
        columns: Mapping[int, Array],
        width: int,
        numeric: list[int],
        actions: Array,
        tree_free: bool,
    ) -> None:
        self._tree_free = tree_free
        self._slots, self._numeric, self._actions = np.array(list(columns)), numeric, actions
        self.slots, self._width = set(columns), width
        self._ranks = np.column_stack([*map(_ranks, columns.values()), actions.astype(np.uint8)])
        self._rows = np.random.default_rng(0).permutation(len(actions))[:_MOST_ROWS]
        self._columns, self._n_log_n = columns, n_log_n(_MOST_ROWS)
        chosen = [columns[it][self._rows] for it in numeric]
        values = np.reshape(chosen, (len(numeric), len(self._rows))).T
        by_action = [actions[self._rows] == it for it in np.unique(actions[self._rows])]
        self._groups = [(rows, _centred(values[rows])) for rows in by_action]
        self._grams = np.array([it.T @ it for _, it in self._groups])  # [actions, slots, slots]

    def split_slots(self, labels: Array, allowed: Iterable[int]) -> list[int]:
        """Return the `allowed` slots that the search takes to predict [cases] of labels."""
        counts = np.bincount(labels := np.unique(labels, return_inverse=True)[1])
        labels = np.minimum(np.argsort(np.argsort(-counts, kind="stable")), _MOST_LABELS)[labels]
        places = np.flatnonzero(np.isin(self._slots, [*allowed]))
        rows = sample(labels, min(_MOST_ROWS, _MOST_CELLS // len(places)))[0]
        ranks = self._ranks[rows].take([-1, *places.tolist()], axis=1)
        ranges = ranks.max(axis=0).astype(int) + 1
        penalties = np.log2(ranges) / 2 + math.log2(len(ranges))  # naming the slot costs too
        penalties += _BITS_PER_LABEL * max(0, labels.max() - 1)
        if self._tree_free:
            features, ones = list(map(Feature, range(len(ranges)))), np.ones(len(rows))
            values = ranks.astype(np.float32)
            table = Table(features, penalties.tolist(), values, labels[rows], ones, [], ones)
            tests = [it.feature.raw for it in contingency(table).tests]
        else:
            tests = greedy_tree(ranks, ranges, labels[rows], 1, penalties, self._n_log_n)[0]
        paired = _interacting(ranks[:, : 1 + self._width], labels[rows])
        columns = [*list(dict.fromkeys(tests))[:_MOST_SPLIT], *paired]
        return [self._slots[places[it - 1]] for it in dict.fromkeys(columns) if it]

    def trend_slots(self, changes: Array) -> tuple[list[int], Array]:
        """Return the slots of a linear law for [cases] of changes, and the bins of its residuals.

        The law's weights are tried as shared by all actions, and as each action's own.
        """
        targets = [_centred(changes[self._rows][rows]) for rows, _ in self._groups]
        along = np.array(
            [it @ values for it, (_, values) in zip(targets, self._groups, strict=True)]
        )
        total, count = sum(float(it @ it) for it in targets), len(self._rows)
        shared = _stepwise(self._grams.sum(axis=0)[None], along.sum(axis=0)[None], total, count)
        places = list(dict.fromkeys(shared + _stepwise(self._grams, along, total, count)))
        slots, residuals = [self._numeric[it] for it in places], changes.copy()
        inputs = np.column_stack([np.ones(len(changes)), *(self._columns[it] for it in slots)])
        for action in np.unique(self._actions):
            rows = np.flatnonzero(self._actions == action)
            scaled = np.column_stack([inputs[rows, 0], _centred(inputs[rows, 1:])])
            scaled /= abs(scaled).max(axis=0) + 1e-300
            weights = np.linalg.lstsq(scaled.T @ scaled, scaled.T @ changes[rows])[0]
            residuals[rows] -= scaled @ weights
        if residuals @ residuals <= _EXACT * (changes @ changes):
            return slots, np.zeros(len(changes), int)
        return slots, np.searchsorted(np.quantile(residuals, _BINS), residuals)


def _interacting(ranks: Array, labels: Array) -> list[int]:
    """Return the pairs of columns whose product goes with the commonest label, beyond chance.

    A greedy search misses such a pair, as in an exclusive or, since neither tells anything alone.
    """
    values, target = (
        _centred(ranks[:: 1 + len(labels) // _PAIR_ROWS].astype("f4")),
        _centred(1.0 * (labels[:: 1 + len(labels) // _PAIR_ROWS] == 0)),
    )
    values /= values.std(axis=0) + 1e-30
    weights = (target / (np.linalg.norm(target) + 1e-30)).astype("f4")
    scores = np.triu(abs((values.T * weights) @ values), 1).ravel()  # about normal by chance
    best = np.argpartition(-scores, min(_MOST_PAIRS, len(scores) - 1))[:_MOST_PAIRS]
    found = np.sort(best[scores[best] > 2 + math.sqrt(2 * math.log(len(scores)))])
    return [int(column) for it in found for column in divmod(it, ranks.shape[1])]


def _centred(values: Array) -> Array:
    return np.asarray(values - values.mean(axis=0))


def _ranks(values: Array) -> Array:
    """Return each value's rank among the distinct ones, or among quantiles if those are many."""
    if len(cuts := np.unique(values)) > _MOST_RANKS:
        cuts = np.unique(np.quantile(values, np.linspace(0, 1, _MOST_RANKS // 2), method="lower"))
    return np.searchsorted(cuts, values).astype(np.uint8)


def _stepwise(grams: Array, along: Array, left: float, cases: int) -> list[int]:
    """Return the columns that forward selection takes under BIC, with a weight for each group.

    `grams` is `X'X` as [groups, columns, columns], `along` is `X'y`, and `left` is `y'y`.
    """
    groups, columns = along.shape
    penalty = groups * math.log(cases) + 2 * math.log(max(1, columns))
    room = grams.diagonal(axis1=1, axis2=2).copy()
    least, floor, places = 1e-9 * room + 1e-300, _EXACT * left, list[int]()
    factors = np.zeros((groups, MAX_TERMS, columns))  # of a Cholesky decomposition
    while left > floor and len(places) < min(MAX_TERMS, columns):
        gains = np.where(room > least, along**2 / np.maximum(room, least), 0).sum(axis=0)
        if gains[best := int(gains.argmax())] <= left * (1 - math.exp(-penalty / cases)):
            break
        known = factors[:, : len(places)]
        scale = np.where(room > least, np.maximum(room, least) ** -0.5, 0)[:, best, None]
        factor = (grams[:, best] - np.einsum("gk,gkc->gc", known[:, :, best], known)) * scale
        along, room = along - factor * along[:, best, None] * scale, room - factor**2
        factors[:, len(places)], left = factor, left - gains[best]
        places.append(best)
    return places
