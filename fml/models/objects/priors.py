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
from fml.models.objects.compiled.candidates import MAX_RUN
from fml.models.objects.compiled.codes import BACK, FORWARD, NOWHERE, OTHER_SIDE, SIDE
from fml.models.objects.compiled.layout import CANDIDATE
from fml.models.objects.equivalence import Candidates, Equivalence
from fml.models.objects.tracks import Tracks
from fml_datasets.dataset import Dataset

Distribution = NDArray[np.float64]

_MOST_CASES = 200_000  # of a type; more are subsampled at random
_MOST_TRUST = 0.98  # in a set of cases, since those of one episode are not independent
_UNLIKE_TRAINING = 0.01  # the probability that tick and place mislead, as they may on another level
_UNSEEN_AGES = 0.01  # their weight, as a share of all cases
_PARTS_OF_A_BLOCK = 64  # the resolution at which places are compared
_EVER = -1  # as an age or an idle time: since tick 0


class Priors:
    """Estimates the unknowns that some tree reads, from the data that the model was fitted on."""

    def __init__(self, data: Dataset, equivalence: Equivalence) -> None:
        tracks, self._equivalence = Tracks(data), equivalence
        poses = with_histories(tracks, equivalence.with_history)
        self._cases = {type_id: _Cases(tracks, group) for type_id, group in poses.groupby("type")}
        self._firsts, self._lengths = tracks.first_frames[:-1], np.diff(tracks.first_frames) - 1
        self._births = _totals(tracks, tracks.births, equivalence.counted)
        self._counts = self._births + _totals(tracks, tracks.starts, equivalence.counted)
        self._counts -= _totals(tracks, tracks.removals, equivalence.counted)

    def candidates(self, sprites: Any, tick: int, block: int) -> Iterator[Candidates]:
        """Yield the candidates of each unknown. `sprites` are a world's, by slot."""
        for type_id, cases in self._cases.items():
            slots = np.flatnonzero(sprites["type"] == type_id)
            if len(slots):
                yield from cases.candidates(self._equivalence, sprites, slots, tick, block)
        yield from self._birth_counts(sprites, tick)

    def _birth_counts(self, sprites: Any, tick: int) -> Iterator[Candidates]:
        """Yield the candidates for each type's births so far.

        Each episode is a case, and one that ended earlier is extrapolated at its rate.
        """
        types, ticks = self._equivalence.counted, np.minimum(tick, self._lengths)
        frames = self._firsts + ticks
        counts = np.array([np.count_nonzero(sprites["type"] == type_id) for type_id in types])
        same_types = ((self._counts[frames] > 0) == (counts > 0)).all(axis=1)
        same_counts = (self._counts[frames] == counts).all(axis=1) & (ticks == tick)
        for type_id, births in zip(types, self._births[frames].T, strict=True):
            most = min(self._equivalence.most_births(type_id), int(births.max() + 1) * tick)
            cases = np.minimum(np.round(births * tick / ticks).astype(int), most)
            distribution = np.full(most + 1, 1 / (most + 1))
            for chosen in (cases, cases[same_types], cases[same_counts]):
                distribution = _blend(np.bincount(chosen, minlength=most + 1), distribution)
            candidates = np.zeros(most + 1, CANDIDATE)
            candidates["unknown"], candidates["births"] = ~type_id, np.arange(most + 1)
            candidates["probability"] = distribution
            yield candidates


class _Cases:
    """The histories that the sprites of one type had, by tick and pose."""

    def __init__(self, tracks: Tracks, poses: pd.DataFrame) -> None:
        self._type = int(poses["type"].iloc[0])
        lengths = (poses["until"] - poses["frame"]).to_numpy(np.int64)
        ends, total = lengths.cumsum(), int(lengths.sum())
        picks = np.random.default_rng(0).choice(total, min(total, _MOST_CASES), replace=False)
        rows = np.searchsorted(ends, picks, side="right")
        cases = poses.iloc[rows]
        ticks = cases["tick"].to_numpy() + picks - (ends - lengths)[rows]
        histories = cases[["last_direction", "run"]].assign(
            age=np.where(cases["born_at"] > 0, ticks - cases["born_at"], _EVER),
            idle=np.where(cases["moved_at"] > 0, ticks - cases["moved_at"], _EVER),
        )
        numbers = histories.groupby(list(histories), sort=False).ngroup().to_numpy()
        self._histories = histories.drop_duplicates().to_records(index=False)
        self._totals = np.bincount(numbers)
        self._by_context = []
        for keys in _contexts(cases, ticks, tracks.at(cases, "block")):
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


def with_histories(tracks: Tracks, types: list[int]) -> pd.DataFrame:
    """Return the poses of some types, each with the history that a state would hold for it."""
    poses = tracks.poses[tracks.poses["type"].isin(types)]
    poses = poses.assign(episode=tracks.at(poses, "episode"), tick=tracks.at(poses, "tick"))
    poses = poses.sort_values(["episode", "id", "frame"], ignore_index=True)
    is_first = ~poses.duplicated(["episode", "id"])
    dx, dy = poses["x"].diff(), poses["y"].diff()
    directions = pd.Series(_direction_bits(dx, dy)).mask(is_first, NOWHERE)
    marks = directions[is_first | (directions != NOWHERE)]  # a life's start, or a move
    runs = marks.groupby(((marks != marks.shift()) | (marks == NOWHERE)).cumsum()).cumcount() + 1
    latest = marks.index[np.searchsorted(marks.index, poses.index, side="right") - 1]
    return poses.assign(
        born_at=poses["tick"].where(is_first).ffill().astype(int),
        moved_at=poses["tick"][latest].to_numpy(),
        last_direction=marks[latest].to_numpy(),
        run=np.minimum(runs * (marks != NOWHERE), MAX_RUN)[latest].to_numpy(),
    )


def _totals(tracks: Tracks, events: pd.DataFrame, types: list[int]) -> Integers:
    """Return [frames, types]: the events of each type up to a frame, within its episode."""
    counts = np.zeros((len(tracks.frames), len(types)), np.int64)
    for column, type_id in enumerate(types):
        np.add.at(counts[:, column], events["frame"][events["type"] == type_id], 1)
    totals, firsts = counts.cumsum(axis=0), tracks.first_frames[tracks.frames["episode"]]
    return np.asarray(totals - totals[firsts] + counts[firsts])
