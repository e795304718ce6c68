"""What the training episodes suggest about the past of an observation in mid-episode.

Narrower sets of cases are blended into wider ones by Witten-Bell interpolation.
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
from fml.models.objects.resolution import Candidates, Resolution
from fml.models.objects.tracks import Tracks
from fml_datasets.dataset import Dataset

Shares = NDArray[np.float64]

_MOST_CASES = 200_000  # of a type; more are thinned at random
_MOST_TRUST = 0.98  # in a set of cases, since those of one episode are not independent
_UNLIKE_TRAINING = 0.01  # the chance that tick and place mislead, as they may on another level
_UNSEEN_AGES = 0.01  # their weight, as a share of all cases
_PARTS_OF_A_BLOCK = 64
_EVER = -1  # as an age or an idle time: since tick 0


class Priors:
    def __init__(self, data: Dataset, resolution: Resolution) -> None:
        tracks, self._resolution = Tracks(data), resolution
        poses = _with_histories(tracks, resolution.with_history)
        self._cases = {kind: _Cases(tracks, own) for kind, own in poses.groupby("type")}
        self._firsts, self._lengths = tracks.first_frames[:-1], np.diff(tracks.first_frames) - 1
        self._births = _totals(tracks, tracks.births, resolution.counted)
        self._counts = self._births + _totals(tracks, tracks.starts, resolution.counted)
        self._counts -= _totals(tracks, tracks.removals, resolution.counted)

    def candidates(self, sprites: Any, tick: int, block: int) -> Iterator[Candidates]:
        """Yield the candidates of each unknown. `sprites` are a world's, by slot."""
        for kind, cases in self._cases.items():
            slots = np.flatnonzero(sprites["type"] == kind)
            if len(slots):
                yield from cases.candidates(self._resolution, sprites, slots, tick, block)
        yield from self._birth_counts(sprites, tick)

    def _birth_counts(self, sprites: Any, tick: int) -> Iterator[Candidates]:
        """Each episode is a case, and one that ended earlier is taken to go on at its rate."""
        kinds, ticks = self._resolution.counted, np.minimum(tick, self._lengths)
        frames = self._firsts + ticks
        counts = np.array([np.count_nonzero(sprites["type"] == kind) for kind in kinds])
        same_types = ((self._counts[frames] > 0) == (counts > 0)).all(axis=1)
        same_counts = (self._counts[frames] == counts).all(axis=1) & (ticks == tick)
        for kind, births in zip(kinds, self._births[frames].T, strict=True):
            most = min(self._resolution.most_births(kind), int(births.max() + 1) * tick)
            cases = np.minimum(np.round(births * tick / ticks).astype(int), most)
            shares = np.full(most + 1, 1 / (most + 1))
            for chosen in (cases, cases[same_types], cases[same_counts]):
                shares = _blend(np.bincount(chosen, minlength=most + 1), shares)
            found = np.zeros(most + 1, CANDIDATE)
            found["unknown"], found["births"] = ~kind, np.arange(most + 1)
            found["probability"] = shares
            yield found


class _Cases:
    """The histories that the sprites of one type had, by tick and pose."""

    def __init__(self, tracks: Tracks, poses: pd.DataFrame) -> None:
        self._kind = int(poses["type"].iloc[0])
        lengths = (poses["until"] - poses["frame"]).to_numpy(np.int64)
        ends, total = lengths.cumsum(), int(lengths.sum())
        picks = np.random.default_rng(0).choice(total, min(total, _MOST_CASES), replace=False)
        rows = np.searchsorted(ends, picks, side="right")
        cases = poses.iloc[rows]
        ticks = cases["tick"].to_numpy() + picks - (ends - lengths)[rows]
        histories = cases[["last_way", "run"]].assign(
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
        self, resolution: Resolution, sprites: Any, slots: Integers, tick: int, block: int
    ) -> Iterator[Candidates]:
        """Tick and place are combined as in naive Bayes, and cases that share both come on top."""
        histories, weights = self._at(tick, min(tick, resolution.distinct_ages(self._kind)))
        possible = weights > 0
        classes = np.zeros(len(histories), np.int64)
        classes[possible] = resolution.classes(histories[possible], self._kind, tick)
        totals = np.bincount(classes, weights)
        commonest = np.lexsort((-weights, classes))
        examples = histories[commonest[np.searchsorted(classes[commonest], range(len(totals)))]]

        @cache
        def count(context: int, key: int) -> Shares:
            keys, numbers = self._by_context[context]
            found = numbers[keys.searchsorted(key) : keys.searchsorted(key, "right")]
            return np.bincount(classes[found], possible[found], len(totals)).astype(float)

        overall = totals / totals.sum()
        for slot, *keys in zip(slots, *_contexts(sprites[slots], tick, block), strict=True):
            heading, now, offset, place, both = map(count, range(len(keys)), keys)
            base = _blend(heading, overall)
            product = _blend(now, base) * _blend(place, _blend(offset, base)) / base
            shares = _blend(both, product / product.sum())
            found = examples.copy()
            found["unknown"] = slot
            found["probability"] = (1 - _UNLIKE_TRAINING) * shares + _UNLIKE_TRAINING * overall
            yield found

    def _at(self, tick: int, ages: int) -> tuple[Candidates, Shares]:
        """Return the histories as of a tick, and their weights: 0 if too long for that tick.

        Each of the first `ages` is added, since a level may breed what training's levels did not.
        """
        added = self._histories[[self._totals.argmax()]].repeat(ages)
        added["age"] = np.arange(ages)
        never = added["idle"] == _EVER
        added["idle"] = np.where(never, added["age"], np.minimum(added["idle"], added["age"]))
        known = np.concatenate((self._histories, added))
        found = np.zeros(len(known), CANDIDATE)
        found["born_at"] = np.where(known["age"] == _EVER, 0, tick - known["age"])
        found["moved_at"] = np.where(known["idle"] == _EVER, 0, tick - known["idle"])
        found["last_way"], found["run"] = known["last_way"], np.minimum(known["run"], tick)
        weights = np.append(self._totals, np.full(ages, _UNSEEN_AGES * self._totals.sum() / ages))
        return found, weights * (np.maximum(known["age"], known["idle"]) < tick)


def _blend(counts: NDArray[Any], wider: Shares) -> Shares:
    """Trust n cases of k distinct values by n / (n + k), and the wider estimate by the rest."""
    total = counts.sum()
    if not total:
        return wider
    trust = min(total / (total + np.count_nonzero(counts)), _MOST_TRUST)
    return np.asarray(trust * counts / total + (1 - trust) * wider)


def _contexts(poses: Any, ticks: Integers | int, blocks: Integers | int) -> list[Integers]:
    """Return keys for the heading: alone, with the tick, the offset in a cell, the place, both."""
    heading = _ways(poses["ox"], poses["oy"])
    x, y = (np.asarray(poses[axis], np.int64) * _PARTS_OF_A_BLOCK // blocks for axis in "xy")
    offset = _pair(_pair(heading, x % _PARTS_OF_A_BLOCK), y % _PARTS_OF_A_BLOCK)
    place = _pair(_pair(heading, x), y)
    return [heading, _pair(heading, ticks), offset, place, _pair(place, ticks)]


def _pair(keys: Integers, values: Integers | int) -> Integers:
    """A polynomial hash, which wraps at 64 bits."""
    return keys * 1_000_003 + values


def _ways(dx: Any, dy: Any) -> Integers:
    found = (dx > 0) * FORWARD | (dx < 0) * BACK | (dy > 0) * SIDE | (dy < 0) * OTHER_SIDE
    return np.where(found, found, NOWHERE).astype(np.int64)


def _with_histories(tracks: Tracks, kinds: list[int]) -> pd.DataFrame:
    """Return the poses of some types, each with the history that the runtime would hold."""
    poses = tracks.poses[tracks.poses["type"].isin(kinds)]
    poses = poses.assign(episode=tracks.at(poses, "episode"), tick=tracks.at(poses, "tick"))
    poses = poses.sort_values(["episode", "id", "frame"], ignore_index=True)
    is_first = ~poses.duplicated(["episode", "id"])
    ways = pd.Series(_ways(poses["x"].diff(), poses["y"].diff())).mask(is_first, NOWHERE)
    marks = ways[is_first | (ways != NOWHERE)]  # a life's start, or a move
    runs = marks.groupby(((marks != marks.shift()) | (marks == NOWHERE)).cumsum()).cumcount() + 1
    latest = marks.index[np.searchsorted(marks.index, poses.index, side="right") - 1]
    return poses.assign(
        born_at=poses["tick"].where(is_first).ffill().astype(int),
        moved_at=poses["tick"][latest].to_numpy(),
        last_way=marks[latest].to_numpy(),
        run=np.minimum(runs * (marks != NOWHERE), MAX_RUN)[latest].to_numpy(),
    )


def _totals(tracks: Tracks, events: pd.DataFrame, kinds: list[int]) -> Integers:
    """Return [frames, kinds]: the events of each type up to a frame, within its episode."""
    counts = np.zeros((len(tracks.frames), len(kinds)), np.int64)
    for column, kind in enumerate(kinds):
        np.add.at(counts[:, column], events["frame"][events["type"] == kind], 1)
    totals, firsts = counts.cumsum(axis=0), tracks.first_frames[tracks.frames["episode"]]
    return np.asarray(totals - totals[firsts] + counts[firsts])
