"""Tell by their content whether test episodes were among a model's training data.

Equal episodes alone prove nothing, since a small deterministic world repeats itself. Where two
episodes have one source, their seeds or their places in the log say whether they are the same.
Otherwise it takes more agreement than chance gives.
"""

from collections import Counter, defaultdict
from collections.abc import Container, Hashable, Sequence
from operator import eq

import numpy as np
from numpy.typing import NDArray

from fml.evaluation.kinds import SCORERS
from fml.evaluation.tally import TransitionKeys
from fml_datasets.dataset import Dataset
from fml_datasets.episode import Episode

Trajectory = tuple[int, ...]
"""An episode, as a number for each transition. Equal transitions have equal numbers."""

_VARIED = 6  # the counts of so many different episodes are unlikely to all agree by chance
_BASE = 0x9E3779B97F4A7C15  # of the rolling hash; it is odd, so it has an inverse modulo 2**64


def shares_episodes(train: Dataset, test: Dataset) -> bool:
    """Tell whether some test episodes, or large parts of them, are training data."""
    if not train.episodes or train.kind != test.kind:
        return False
    keys, by_identity = SCORERS[test.kind].transition_keys(train, test), defaultdict(list)
    for episode in train.episodes:
        by_identity[_identity(episode)].append(episode)
    agreeing, disputed = set[str | None](), set[str | None]()
    for episode in filter(len, test.episodes):
        if namesakes := list(filter(len, by_identity.get(_identity(episode), ()))):
            agrees = any(all(map(eq, keys(episode), keys(it))) for it in namesakes)  # as a prefix
            (agreeing if agrees else disputed).add(_source(episode))
    disputed.discard(None)  # the rest are different logs that have the same states
    if agreeing - disputed:
        return True
    trained, tested = set(map(_source, train.episodes)), set(map(_source, test.episodes))
    settled = (trained & tested) - disputed
    groups = [(trained, tested - settled), (trained - settled, tested)]
    numbers: dict[Hashable, int] = {}
    return any(
        _agree_beyond_chance(
            _trajectories(train, ours, keys, numbers), _trajectories(test, theirs, keys, numbers)
        )
        for ours, theirs in dict.fromkeys(tuple(map(frozenset, it)) for it in groups)
        if ours and theirs
    )


def _source(episode: Episode) -> str | None:
    """Return the log that numbered an episode, or None for a played one, which has its seed."""
    origin = episode.origin
    return origin.digest or origin.game if origin.policy == "log" else None


def _identity(episode: Episode) -> Hashable:
    return _source(episode), episode.origin.level, episode.origin.seed


def _trajectories(
    data: Dataset,
    sources: Container[str | None],
    keys: TransitionKeys,
    numbers: dict[Hashable, int],
) -> list[Trajectory]:
    """Return the episodes of some sources. New transitions are added to `numbers`."""
    return [
        tuple(numbers.setdefault(key, len(numbers)) for key in keys(episode))
        for episode in data.episodes
        if len(episode) and _source(episode) in sources
    ]


def _agree_beyond_chance(train: Sequence[Trajectory], test: Sequence[Trajectory]) -> bool:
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


def _pairs_are_split(ours: Counter[Trajectory], theirs: Counter[Trajectory]) -> bool:
    """Tell whether too many of the episodes that occur just twice have one copy on either side.

    It is a binomial test: with n and m episodes, a pair splits with probability `2nm / (n + m)^2`.
    """
    pairs = [ours[it] == 1 for it, count in (ours + theirs).items() if count == 2]
    split = 2 * ours.total() * theirs.total() / (ours.total() + theirs.total()) ** 2
    return _binomial_tail(sum(pairs), len(pairs), split) < 1e-4


def _follows_script(script: Counter[Trajectory], other: Counter[Trajectory]) -> bool:
    """Tell whether `script` is deterministic, and `other` has too many of its episodes.

    It is deterministic if its episodes all repeat and their first transitions decide the rest. Its
    repeats then say nothing about chance, so the binomial test assumes a coin flip a transition.
    """
    if min(script.values()) < 2 or len({it[0] for it in script}) < len(script):
        return False
    probability = sum(0.5 ** len(it) for it in script) / len(script)
    hits = sum(other[it] for it in script)
    return probability < 0.1 and _binomial_tail(hits, other.total(), probability) < 0.01


def _binomial_tail(hits: int, trials: int, probability: float) -> float:
    """Return `P(X >= hits)` for `X ~ Binomial(trials, probability)`."""
    from scipy.special import bdtrc

    return float(bdtrc(hits - 1, trials, probability)) if hits else 1.0


def _share_a_long_stretch(train: Sequence[Trajectory], test: Sequence[Trajectory]) -> bool:
    """Look for common consecutive transitions, far more than either dataset repeats in itself.

    The longest chance match between two samples of a process grows like that within one sample:
    with the logarithm of their size (Arratia and Waterman, 1985).
    """
    streams = _Stream(train), _Stream(test)
    length = 2 * max(it.longest_repeat() for it in streams) + 8
    ours, theirs = (it.stretches(length) for it in streams)
    return bool(np.isin(ours, theirs).any())


class _Stream:
    """Rolling hashes over the transitions of all episodes. Immediate repeats count once."""

    def __init__(self, trajectories: Sequence[Trajectory]) -> None:
        numbers = np.concatenate(trajectories)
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
        """Return the length of the longest stretch that occurs twice, by bisection."""
        longest, too_long = 0, len(self._inverses)
        while too_long - longest > 1:
            length = (longest + too_long) // 2
            repeats = (np.diff(np.sort(self.stretches(length))) == 0).any()
            longest, too_long = (length, too_long) if repeats else (longest, length)
        return longest
