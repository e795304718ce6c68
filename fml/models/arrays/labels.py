"""Turn the changes of a number into labels that a tree can predict.

If the changes or the new values are few, each is a label, and the coding with the shortest
description wins. Otherwise a trend is fitted, and the labels are bins of its residuals.
"""

import math
from collections.abc import Collection, Iterator, Sequence
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd
from msgspec.structs import replace

from fml.models.arrays import trends
from fml.models.arrays.compiled.features import slot_of
from fml.models.arrays.compiled.layout import ACTION, EQUALS, MARGIN, NEXT, NOW, PLAIN, Array
from fml.models.arrays.schema import REWARD
from fml.models.arrays.screening import Screening
from fml.models.arrays.transitions import Transitions
from fml.models.arrays.trends import Switches, Trend, TrendFitter
from fml.models.factored.schema import STAYS, Effect, RawFeature, Target, Term
from fml.models.factored.target_data import MOST_ROWS, TargetData, sample

_MOST_CATEGORIES, _MOST_WHOLE, _MOST_REAL = 1_025, 64, 24  # labels
_CASES_PER_REAL = 4
_LEAST_REPEATS = 3
_LEAST_ENDINGS, _BITS_PER_TERM = 4, 1
_SHORT_DESCRIPTION = 40  # bits
_TAILS = 0.002, 0.01, 0.05, 0.15, 0.3, 0.43  # of the residuals, at which their bins end
_WIDEST_BIN, _MOST_PARTS = 3, 4  # of a tail: the ratio of its edges, and the parts of a wider one
_MOST_PAIRS = 128  # of an action and a text, that may switch terms of a trend
_FEW_LINEAR = 4  # sensors
_ROUNDING = 1e-6  # of a value's size


class Candidates(NamedTuple):
    """The features that a target may read."""

    groups: list[list[RawFeature]]  # the first is always used, the others if they save bits
    numeric: list[RawFeature]  # those of them that a trend may use
    continuous: Sequence[RawFeature] = ()  # those that the ending's margin may use
    screening: Screening | None = None  # narrows them down for each target, if they are many

    def among(self, slots: Collection[int]) -> "Candidates":
        """Return the features of these slots, and those that are of no sensor."""
        assert self.screening
        dropped = self.screening.slots - set(slots)
        groups = [[it for it in group if it.slot not in dropped] for group in self.groups]
        numeric = [it for it in self.numeric if it.slot not in dropped]
        return Candidates(groups, numeric, [it for it in self.continuous if it.slot not in dropped])

    def slots_for(self, labels: Array) -> list[int]:
        """Return the slots that the screening finds for [cases] of labels."""
        assert self.screening
        return self.screening.split_slots(labels, {it.slot for it in chain(*self.groups)})


def label_target(
    data: Transitions,
    variable: int,
    groups: list[list[RawFeature]],
    cases: Array,
    labels: Array,
    effects: list[Effect],
    cells: Array | None = None,
) -> TargetData:
    """Return the data of a target that has these labels in the transitions `cases`.

    In a grid, `cells` is [transitions]: the cell round which the features are read.
    """
    rows, weights = sample(labels, MOST_ROWS)
    features, places = flattened(groups)
    values = data.read(features, cases[rows], None if cells is None else cells[cases[rows]])
    target = Target(variable, features, effects)
    return TargetData(target, values, labels[rows], np.ones(len(rows)), weights, places)


def flattened(groups: list[list[RawFeature]]) -> tuple[list[RawFeature], list[list[int]]]:
    """Return the distinct features, and the groups as places among them."""
    distinct = list(dict.fromkeys(it for group in groups for it in group))
    places = {it: place for place, it in enumerate(distinct)}
    return distinct, [[places[it] for it in group] for group in groups]


def number_target(
    data: Transitions, variable: int, candidates: Candidates, cases: Array, old: Array, new: Array
) -> TargetData:
    """Return the data of a sensor or, with `old` all zeros, of the reward."""
    sensor = data.schema.space.sensors[variable] if variable >= 0 else None
    most = _MOST_CATEGORIES if sensor and sensor.categorical else _MOST_WHOLE
    if not np.array_equal(new, np.rint(new)):
        most = min(_MOST_REAL, max(1, len(new) // _CASES_PER_REAL))
    codings = list(_codings(old, new, most))
    if not sensor:
        codings = codings[:1]
    elif sensor.labels:  # texts have no difference
        codings = codings[1:]
    if not (codings := [it for it in codings if len(it[1]) <= most + 1]):
        return _trend_target(data, variable, candidates, cases, old, new)
    if candidates.screening:
        found = (candidates.slots_for(labels) for labels, _ in codings[:2])
        candidates = candidates.among([*_own_slot(data, variable), *chain(*found)])
    exact = [label_target(data, variable, candidates.groups, cases, *it) for it in codings]
    return _shortest(exact, data.tree_free) if len(exact) > 1 else exact[0]


def _shortest(codings: list[TargetData], tree_free: bool) -> TargetData:
    """Return the first coding of least description length.

    A contingency table must name each of its labels, so one with too many is not even tried.
    """
    best, least = codings[0], math.inf
    for coding in codings:
        count = len(pd.unique(coding.labels))
        is_hopeful = not tree_free or count * math.log2(count) < least
        if is_hopeful and (bits := coding.bits(tree_free)) < least:
            best, least = coding, bits
    return best


def _own_slot(data: Transitions, variable: int) -> list[int]:
    return [slot_of(NOW, data.schema.width, variable)] if variable >= 0 else []


def _codings(old: Array, new: Array, most: int) -> Iterator[tuple[Array, list[Effect]]]:
    """Yield labels and effects: as changes; as new values unless it stays; as new values.

    The effects are cut short past the `most` that are of use.
    """
    same = old == new
    for amounts, stays, adds_old in (
        (np.round(new - old, 9), same, True),
        (new, same, False),
        (new, np.zeros_like(same), False),
    ):
        labels = np.zeros(len(new), np.int64)
        codes, distinct = pd.factorize(amounts[~stays], sort=True)
        labels[~stays] = codes + 1
        effects = (Effect(float(it), adds_old) for it in distinct[: most + 1])
        yield labels, [STAYS, *effects]


def _trend_target(
    data: Transitions, variable: int, candidates: Candidates, cases: Array, old: Array, new: Array
) -> TargetData:
    """Fit the trend with the least BIC, and label each case with the bin of its residual.

    Staying, and stopping at zero or at an end of the range, keep separate labels.
    """
    labels, effects = np.where(old == new, 0, -1), [STAYS]
    if 2 * len(pd.unique(new[labels < 0])) > (labels < 0).sum() or variable < 0:
        for stop in {0.0, float(new.min()), float(new.max())}:
            if (stopped := (new == stop) & (labels < 0)).sum() >= _LEAST_REPEATS:
                labels[stopped] = len(effects)
                effects.append(Effect(stop))
    candidates, only_linear = candidates._replace(groups=candidates.groups[:1]), set[int]()
    if candidates.screening:
        linear, bins = candidates.screening.trend_slots(new - old)
        split = _own_slot(data, variable) + candidates.slots_for(
            np.where(labels < 0, ~bins, labels)
        )
        candidates, only_linear = candidates.among(linear + split), set(linear) - set(split)
    coded = label_target(data, variable, candidates.groups, cases, labels, effects)
    coded.unsplit = {at for at, it in enumerate(coded.target.features) if it.slot in only_linear}
    rows, target, values = sample(labels, MOST_ROWS)[0], coded.target, coded.values
    coded.changes, free = (new - old)[rows], coded.labels < 0
    numeric = [place for place, it in enumerate(target.features) if it in candidates.numeric]
    target.features = list(map(_ranged, target.features, values.T))
    changes, known = coded.changes[free], values[free]
    split = [place for place in numeric if place not in coded.unsplit]
    fits: list[Trend] = []
    # A law that bends gets many false linear terms, which leave no room for its own.
    for places in [numeric, split] if len(coded.unsplit) > _FEW_LINEAR else [numeric]:
        fitter = TrendFitter(target.features, known, places, changes)
        for switches in _switches(data, target.features):
            fits.append(([], fitter.polynomial(switches, variable != REWARD)))
            if variable == REWARD:
                hinges, terms = fitter.piecewise_linear(switches)
                if hinges:
                    fits.append((hinges, terms))
                if shaping := fitter.shaping(_next_and_present(data, target.features), switches):
                    fits.append(shaping)

    def residuals_of(hinges: list[RawFeature], terms: list[Term]) -> Array:
        wider = trends.with_hinges(target.features, known, hinges)
        return np.asarray(changes - trends.trend_of(terms, target.features + hinges, wider))

    hinges, target.trend = min(
        fits, key=lambda it: trends.bic(residuals_of(*it), len(it[0]) + len(it[1]), changes)
    )
    residuals = residuals_of(hinges, target.trend)
    coded.values = trends.with_hinges(target.features, values, hinges)
    target.features += hinges
    target.scatter = float(abs(residuals).mean())
    if variable >= 0 and data.schema.whole[variable]:
        residuals = np.where(abs(residuals) < 0.5, 0.0, residuals)
    residuals[abs(residuals) < _ROUNDING * max(abs(new).mean(), np.std(new))] = 0.0
    edges = _edges(residuals, float(np.median(abs(changes))))
    bins, _ = pd.factorize(np.where(residuals, np.searchsorted(edges, residuals), -1), sort=True)
    coded.labels[free] = len(effects) + bins
    means = np.bincount(bins, residuals) / np.bincount(bins)
    effects += [Effect(float(it), adds_old=True, adds_trend=True) for it in means]
    return coded


def _edges(residuals: Array, usual: float) -> Array:
    """Return quantiles, and more edges in a tail that holds jumps: errors beyond a `usual` change.

    A wide bin there would draw ordinary noise as a jump.
    """
    edges = [np.quantile(residuals, [*_TAILS, *(1 - it for it in _TAILS)])]
    for sign in (1, -1):
        outwards = -np.quantile(-sign * residuals, _TAILS[3::-1])
        for low, high in pairwise(outwards.tolist()) if outwards[-1] > usual else ():
            if 0 < _WIDEST_BIN * low < high:
                parts = min(_MOST_PARTS, math.ceil(math.log(high / low, _WIDEST_BIN)))
                edges.append(sign * np.geomspace(low, high, parts + 1)[1:-1])
    return np.unique(np.concatenate(edges))


def _next_and_present(data: Transitions, features: list[RawFeature]) -> list[tuple[int, int]]:
    """Return the places of each sensor's next and present value, if both are features."""
    places = {it.slot: place for place, it in enumerate(features) if it.test == PLAIN}
    width = data.schema.width
    sensors = range(len(data.schema.space.sensors))
    slots = ((slot_of(NEXT, width, index), slot_of(NOW, width, index)) for index in sensors)
    return [(places[a], places[b]) for a, b in slots if a in places and b in places]


def _switches(data: Transitions, features: list[RawFeature]) -> Iterator[Switches]:
    """Yield the sets of switches to try: the actions; with text sensors, texts and pairs too."""
    schema = data.schema
    actions = [[place] for place, it in enumerate(features) if it.slot == ACTION]
    yield actions
    sensors = enumerate(schema.space.sensors)
    slots = {slot_of(NOW, schema.width, index) for index, it in sensors if it.labels}
    texts = [[place] for place, it in enumerate(features) if it.test == EQUALS and it.slot in slots]
    if texts:
        pairs = [action + text for action in actions for text in texts]
        yield actions + texts + (pairs if len(pairs) <= _MOST_PAIRS else [])


def with_margin(coded: TargetData, candidates: Candidates, tree_free: bool) -> TargetData:
    """Give the ending the feature `MARGIN`, if that saves more bits than its terms cost."""
    ended, values, target = coded.labels > 0, coded.values, coded.target
    continuous = [place for place, it in enumerate(target.features) if it in candidates.continuous]
    if not continuous or min(ended.sum(), (~ended).sum()) < _LEAST_ENDINGS:
        return coded
    if (bits := coded.bits(tree_free)) < _SHORT_DESCRIPTION:
        return coded
    features = list(map(_ranged, target.features, values.T))
    terms = trends.fit_margin(features, values, continuous, ended)
    wider = TargetData(
        replace(target, features=[*features, RawFeature(MARGIN)], trend=terms),
        np.column_stack([values, trends.trend_of(terms, features, values)]),
        *(coded.labels, coded.counts, coded.weights),
        [[*coded.groups[0], len(features)]],
    )
    return wider if wider.bits(tree_free) + _BITS_PER_TERM * len(terms) < bits else coded


def _ranged(feature: RawFeature, values: Array) -> RawFeature:
    """Give a feature its range in the data, widened by a tenth, and its centre.

    Values far from zero, such as years, are centred, or their products would all be alike.
    """
    if feature.test != PLAIN:
        return feature
    low, high = float(values.min()), float(values.max())
    distant = min(abs(low), abs(high)) > high - low and low * high > 0
    centre, margin = float(np.rint(values.mean())) if distant else 0.0, (high - low) / 10
    return replace(feature, centre=centre, low=low - margin, high=high + margin)
