"""The prior over the hidden past of an observation in mid-episode, from the training episodes.

A sprite's history is estimated from the training cases that share its context: the same heading,
tick or place. Narrower contexts are blended into wider ones by Witten-Bell interpolation,
`P = t * counts / n + (1 - t) * P_wider` with `t = n / (n + k)`, for n cases of k distinct values.
"""

from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fml.models.core.table import Integers
from fml.models.objects.compiled.codes import BACK, FORWARD, NOWHERE, OTHER_SIDE, SIDE
from fml.models.objects.compiled.layout import CANDIDATE
from fml.models.objects.context import FlatTrees
from fml.models.objects.equivalence import Candidates, Equivalence
from fml.models.objects.pasts import Pasts, replay_pasts
from fml.models.objects.schema import Schema
from fml.models.objects.transitions import Transitions
from fml_datasets.dataset import Dataset

Distribution = NDArray[np.float64]

_MOST_TRUST = 0.98  # in a set of cases, since those of one episode are not independent
_UNLIKE_TRAINING = 0.01  # the probability that tick and place mislead, as they may on another level
_UNSEEN_AGES = 0.01  # their weight, as a share of all cases
_PARTS_OF_A_BLOCK = 64  # the resolution at which places are compared
_EVER = -1  # as an age or an idle time: since tick 0


class Priors:
    """Estimates the unknowns that some tree reads, from the data that the model was fitted on."""

    def __init__(self, data: Dataset, schema: Schema, trees: FlatTrees) -> None:
        transitions, self._equivalence = Transitions(data, schema), trees.equivalence
        pasts, firsts = replay_pasts(transitions, schema, trees), transitions.first_frames
        self._cases = {it: _Cases(pasts, it) for it in np.unique(pasts.sprites["type"]).tolist()}
        self._firsts, self._lengths = firsts[:-1], np.diff(firsts) - 1
        self._births, self._timers, self._counts = pasts.births, pasts.timers, transitions.counts

    def candidates(self, sprites: Any, tick: int, block: int) -> Iterator[Candidates]:
        """Yield the candidates of each unknown. `sprites` are a world's, by slot."""
        for type_id, cases in self._cases.items():
            slots = np.flatnonzero(sprites["type"] == type_id)
            if len(slots):
                yield from cases.candidates(self._equivalence, sprites, slots, tick, block)
        yield from self._birth_counts(sprites, tick)

    def timers(self, sprites: Any, tick: int) -> Integers:
        """Return [timers, timed types]: the commonest, among the episodes that are most alike."""
        types, ticks = self._equivalence.timed, np.minimum(tick, self._lengths)
        timers = self._timers[self._firsts + ticks][:, :, types]
        timers = np.where(timers, timers + (tick - ticks)[:, None, None], 0)
        alike = [it for it in self._alike(sprites, tick, types) if it.any()][-1]
        distinct, counts = np.unique(timers[alike], axis=0, return_counts=True)
        return np.asarray(distinct[counts.argmax()])

    def _alike(self, sprites: Any, tick: int, types: list[int]) -> list[NDArray[np.bool_]]:
        """Mark all episodes, those with the same of some types at a tick, and with as many."""
        theirs = self._counts[self._firsts + np.minimum(tick, self._lengths)][:, types]
        counts = np.array([np.count_nonzero(sprites["type"] == type_id) for type_id in types])
        same_types = ((theirs > 0) == (counts > 0)).all(axis=1)
        same_counts = (theirs == counts).all(axis=1) & (self._lengths >= tick)
        return [np.ones_like(same_types), same_types, same_counts]

    def _birth_counts(self, sprites: Any, tick: int) -> Iterator[Candidates]:
        """Yield the candidates for each type's births so far.

        Each episode is a case, and one that ended earlier is extrapolated at its rate.
        """
        types, ticks = self._equivalence.counted, np.minimum(tick, self._lengths)
        for type_id in types:
            births = self._births[self._firsts + ticks, type_id]
            most = min(self._equivalence.most_births(type_id), int(births.max() + 1) * tick)
            cases = np.minimum(np.round(births * tick / ticks).astype(int), most)
            distribution = np.full(most + 1, 1 / (most + 1))
            for alike in self._alike(sprites, tick, types):
                distribution = _blend(np.bincount(cases[alike], minlength=most + 1), distribution)
            candidates = np.zeros(most + 1, CANDIDATE)
            candidates["unknown"], candidates["births"] = ~type_id, np.arange(most + 1)
            candidates["probability"] = distribution
            yield candidates


class _Cases:
    """The histories that the sprites of one type had, by tick and pose."""

    def __init__(self, pasts: Pasts, type_id: int) -> None:
        self._type, own = type_id, pasts.sprites["type"] == type_id
        cases, ticks = pasts.sprites.compress(own), pasts.ticks[own]
        histories = pd.DataFrame({name: cases[name] for name in ("last_direction", "run")}).assign(
            age=np.where(cases["born_at"] > 0, ticks - cases["born_at"], _EVER),
            idle=np.where(cases["moved_at"] > 0, ticks - cases["moved_at"], _EVER),
        )
        histories = histories.astype(np.int64)
        numbers = histories.groupby(list(histories), sort=False).ngroup().to_numpy()
        self._histories = histories.drop_duplicates().to_records(index=False)
        self._totals = np.bincount(numbers)
        self._by_context = []
        for keys in _contexts(cases, ticks, pasts.blocks[own]):
            order = np.argsort(keys, kind="stable")
            self._by_context.append((keys[order], numbers[order]))

    def candidates(
        self, equivalence: Equivalence, sprites: Any, slots: Integers, tick: int, block: int
    ) -> Iterator[Candidates]:
        """Yield the candidates of the sprite in each of `slots`.

        Tick and place are combined as in naive Bayes, and cases that share both come on top.
        """
        histories, weights = self._at(tick, min(tick, equivalence.distinct_ages(self._type)))
        possible = weights > 0
        classes = np.zeros(len(histories), np.int64)
        classes[possible] = equivalence.classes(histories[possible], self._type, tick)
        totals = np.bincount(classes, weights)
        commonest = np.lexsort((-weights, classes))
        examples = histories[commonest[np.searchsorted(classes[commonest], range(len(totals)))]]

        @cache
        def count(context: int, key: int) -> Distribution:
            keys, numbers = self._by_context[context]
            chosen = numbers[keys.searchsorted(key) : keys.searchsorted(key, "right")]
            return np.bincount(classes[chosen], possible[chosen], len(totals)).astype(float)

        overall = totals / totals.sum()
        for slot, *keys in zip(slots, *_contexts(sprites[slots], tick, block), strict=True):
            heading, now, offset, place, both = map(count, range(len(keys)), keys)
            base = _blend(heading, overall)
            product = _blend(now, base) * _blend(place, _blend(offset, base)) / base
            distribution = _blend(both, product / product.sum())
            distribution = (1 - _UNLIKE_TRAINING) * distribution + _UNLIKE_TRAINING * overall
            candidates = examples.copy()
            candidates["unknown"], candidates["probability"] = slot, distribution
            yield candidates

    def _at(self, tick: int, ages: int) -> tuple[Candidates, Distribution]:
        """Return the histories as of a tick, and their weights: 0 if too long for that tick.

        Each of the first `ages` is added, since a level may breed what training's levels did not.
        """
        added = self._histories[[self._totals.argmax()]].repeat(ages)
        added["age"] = np.arange(ages)
        never = added["idle"] == _EVER
        added["idle"] = np.where(never, added["age"], np.minimum(added["idle"], added["age"]))
        known = np.concatenate((self._histories, added))
        histories = np.zeros(len(known), CANDIDATE)
        histories["born_at"] = np.where(known["age"] == _EVER, 0, tick - known["age"])
        histories["moved_at"] = np.where(known["idle"] == _EVER, 0, tick - known["idle"])
        histories["last_direction"] = known["last_direction"]
        histories["run"] = np.minimum(known["run"], tick)
        weights = np.append(self._totals, np.full(ages, _UNSEEN_AGES * self._totals.sum() / ages))
        return histories, weights * (np.maximum(known["age"], known["idle"]) < tick)


def _blend(counts: NDArray[Any], wider: Distribution) -> Distribution:
    """Return the Witten-Bell interpolation of counts with a wider estimate."""
    total = counts.sum()
    if not total:
        return wider
    trust = min(total / (total + np.count_nonzero(counts)), _MOST_TRUST)
    return np.asarray(trust * counts / total + (1 - trust) * wider)


def _contexts(poses: Any, ticks: Integers | int, blocks: Integers | int) -> list[Integers]:
    """Return keys for the heading: alone, with the tick, the offset in a cell, the place, both."""
    heading = _direction_bits(poses["ox"], poses["oy"])
    x, y = (np.asarray(poses[axis], np.int64) * _PARTS_OF_A_BLOCK // blocks for axis in "xy")
    offset = _pair(_pair(heading, x % _PARTS_OF_A_BLOCK), y % _PARTS_OF_A_BLOCK)
    place = _pair(_pair(heading, x), y)
    return [heading, _pair(heading, ticks), offset, place, _pair(place, ticks)]


def _pair(keys: Integers, values: Integers | int) -> Integers:
    """A polynomial hash, which wraps at 64 bits."""
    return keys * 1_000_003 + values


def _direction_bits(dx: Any, dy: Any) -> Integers:
    """Return what `compiled.board.direction_bits` does, for arrays."""
    bits = (dx > 0) * FORWARD | (dx < 0) * BACK | (dy > 0) * SIDE | (dy < 0) * OTHER_SIDE
    return np.where(bits, bits, NOWHERE).astype(np.int64)
