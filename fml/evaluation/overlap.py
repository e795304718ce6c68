"""Tell by their content whether test episodes were among a model's training data.

Equal episodes alone prove nothing, since a small deterministic world repeats itself. Where two
episodes have one source, their seeds or their places in the log say whether they are the same.
Otherwise it takes more agreement than chance gives.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import pairwise
from operator import eq
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fml.evaluation.states import Encoder
from fml_datasets.arrays.episode import ArrayEpisode
from fml_datasets.dataset import Dataset
from fml_datasets.episode import Episode
from fml_datasets.objects.episode import ObjectEpisode
from fml_engine.contract.observation import Observation

Trail = tuple[int, ...]
"""An episode, as a number for each transition. Equal transitions have equal numbers."""

_MANTISSA_BITS = 12  # so that a copy may be saved with fewer digits
_VARIED = 6  # different episodes, whose counts are then not all equal by chance
_BASE = 0x9E3779B97F4A7C15  # of the rolling hash; it is odd, so it has an inverse modulo 2**64


def shares_episodes(train: Dataset, test: Dataset) -> bool:
    if not train.episodes or type(train.episodes[0]) is not type(test.episodes[0]):
        return False
    content, twins = _Content(train.episodes[0], test.episodes[0]), defaultdict(list)
    for episode in train.episodes:
        twins[_identity(episode)].append(episode)
    agreeing, disputed = set[str | None](), set[str | None]()
    for episode in filter(len, test.episodes):
        if own := list(filter(len, twins.get(_identity(episode), ()))):
            found = agreeing if any(content.agree(episode, it) for it in own) else disputed
            found.add(_source(episode))
    disputed.discard(None)  # the rest are different logs that have the same states
    if agreeing - disputed:
        return True
    trained, tested = set(map(_source, train.episodes)), set(map(_source, test.episodes))
    settled = (trained & tested) - disputed
    groups = [(trained, tested - settled), (trained - settled, tested)]
    return any(
        _agree_beyond_chance(content.trails(train, ours), content.trails(test, theirs))
        for ours, theirs in dict.fromkeys(tuple(map(frozenset, it)) for it in groups)
        if ours and theirs
    )


def shares_levels(train: Dataset, test: Dataset) -> bool:
    """Tell whether some test episode starts on the same board of objects as one of training."""
    encoder = Encoder()

    def boards(data: Dataset) -> set[bytes]:
        starts = (
            next(it.observations(True)) for it in data.episodes if isinstance(it, ObjectEpisode)
        )
        return {encoder.entries(it).tobytes() for it in starts}

    return not boards(train).isdisjoint(boards(test))


def _source(episode: Episode) -> str | None:
    """A log numbers its episodes in its own way. Played ones have their seeds, and no source."""
    origin = episode.origin
    return origin.digest or origin.game if origin.policy == "log" else None


def _identity(episode: Episode) -> Hashable:
    return _source(episode), episode.origin.level, episode.origin.seed


class _Content:
    """Reads transitions alike in two datasets, whatever their order of sensors, labels or types."""

    def __init__(self, first: Any, second: Any) -> None:
        self._encoder, self._numbers = Encoder(), dict[Hashable, int]()
        self._sensors: list[str] = []
        if isinstance(first, ArrayEpisode):
            ours, theirs = ({it.name for it in each.space.sensors} for each in (first, second))
            self._sensors = sorted(ours & theirs)

    def agree(self, first: Episode, second: Episode) -> bool:
        """Tell whether one is the start of the other."""
        return all(map(eq, self.transitions(first), self.transitions(second)))

    def trails(self, data: Dataset, sources: Iterable[str | None]) -> list[Trail]:
        wanted, numbers = set(sources), self._numbers
        return [
            tuple(numbers.setdefault(it, len(numbers)) for it in self.transitions(episode))
            for episode in data.episodes
            if len(episode) and _source(episode) in wanted
        ]

    def transitions(self, episode: Episode) -> Iterator[Hashable]:
        """Yield each one's state, action and reward. A log may lack its last next state."""
        if isinstance(episode, ArrayEpisode):
            actions = (episode.space.actions[it] for it in episode.actions)
            return zip(self._states(episode), actions, _rounded(episode.rewards), strict=False)
        return (
            (self._board(before), after.turn.moves if after.turn else after.last_action)
            for before, after in pairwise(episode.observations())
        )

    def _board(self, seen: Observation) -> Hashable:
        return frozenset(seen.turn.fluents) if seen.turn else self._encoder.entries(seen).tobytes()

    def _states(self, episode: ArrayEpisode) -> Iterator[Hashable]:
        gauges, states = episode.space.sensors, episode.states[:-1]
        if not gauges:
            return (grid.astype(np.int32).tobytes() for grid in states)
        columns = {
            gauge.name: map(gauge.word, values.tolist()) if gauge.labels else _rounded(values)
            for gauge, values in zip(gauges, states.T, strict=True)
        }
        names = [it for it in self._sensors if it in columns] or columns
        return zip(*(columns[it] for it in names), strict=True)


def _rounded(values: NDArray[np.float64]) -> list[float]:
    mantissas, exponents = np.frexp(values)
    coarse = np.ldexp(np.rint(np.ldexp(mantissas, _MANTISSA_BITS)), exponents - _MANTISSA_BITS)
    rounded: list[float] = np.where(values == np.rint(values), values, coarse).tolist()
    return rounded


def _agree_beyond_chance(train: Sequence[Trail], test: Sequence[Trail]) -> bool:
    if not train or not test:
        return False
    ours, theirs = Counter(train), Counter(test)
    return (
        train == test
        or (ours == theirs and len(ours) >= _VARIED)
        or _pairs_are_split(ours, theirs)
        or _follows_script(ours, theirs)
        or _follows_script(theirs, ours)
        or _share_a_long_stretch(train, test)
    )


def _pairs_are_split(ours: Counter[Trail], theirs: Counter[Trail]) -> bool:
    """Test the episodes that occur just twice: by chance, at most half have one on either side."""
    from scipy.special import bdtrc

    pairs = [ours[it] == 1 for it, count in (ours + theirs).items() if count == 2]
    split = 2 * ours.total() * theirs.total() / (ours.total() + theirs.total()) ** 2
    return any(pairs) and bool(bdtrc(sum(pairs) - 1, len(pairs), split) < 1e-4)


def _follows_script(script: Counter[Trail], other: Counter[Trail]) -> bool:
    """Tell whether `script` leaves nothing to chance, and `other` has too many of its episodes.

    It leaves nothing if its episodes all repeat and their first transitions decide the rest, so its
    own repeats are no measure of chance. A random choice at each transition stands in for that.
    """
    from scipy.special import bdtrc

    if min(script.values()) < 2 or len({it[0] for it in script}) < len(script):
        return False
    chance = sum(0.5 ** len(it) for it in script) / len(script)
    found = sum(other[it] for it in script)
    return chance < 0.1 and found > 0 and bool(bdtrc(found - 1, other.total(), chance) < 0.01)


def _share_a_long_stretch(train: Sequence[Trail], test: Sequence[Trail]) -> bool:
    """Look for common consecutive transitions, far more than either dataset repeats in itself.

    The longest chance match between two samples of a process grows like that within one sample:
    with the logarithm of their size (Arratia and Waterman, 1985).
    """
    streams = _Stream(train), _Stream(test)
    length = 2 * max(it.longest_repeat() for it in streams) + 8
    ours, theirs = (it.stretches(length) for it in streams)
    return bool(np.isin(ours, theirs).any())


class _Stream:
    """The transitions of all episodes in their order. One that repeats at once counts once."""

    def __init__(self, trails: Sequence[Trail]) -> None:
        numbers = np.concatenate(trails)
        numbers = numbers[np.diff(numbers, prepend=-1) != 0]
        codes = np.random.default_rng(0).integers(2**64, size=numbers.max() + 1, dtype=np.uint64)
        powers, self._inverses = (
            np.full(len(numbers), it, np.uint64).cumprod() for it in (_BASE, pow(_BASE, -1, 2**64))
        )
        self._sums = np.append(np.uint64(0), (codes[numbers] * powers).cumsum())

    def stretches(self, length: int) -> NDArray[np.uint64]:
        """Return a hash of each stretch of this length."""
        sums = self._sums[length:] - self._sums[:-length]
        hashes: NDArray[np.uint64] = sums * self._inverses[: len(sums)]
        return hashes

    def longest_repeat(self) -> int:
        found, too_long = 0, len(self._inverses)
        while too_long - found > 1:
            length = (found + too_long) // 2
            repeats = (np.diff(np.sort(self.stretches(length))) == 0).any()
            found, too_long = (length, too_long) if repeats else (found, length)
        return found
