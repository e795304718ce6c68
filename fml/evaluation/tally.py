"""What the scorers of every kind share: the test set, sums by episode, and their metrics."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from fml.common.intervals import pooled_share, zero_share
from fml.evaluation.metrics import Detection, Endings, Metric
from fml_datasets.dataset import Dataset
from fml_engine.contract.compiled.header import LOSS, WIN
from fml_engine.contract.state import Game

TransitionKeys = Callable[[Any], Iterator[Hashable]]
"""Yields a key for each transition of an episode. Equal transitions have equal keys."""


class HeldOut(NamedTuple):
    """The episodes that a model is scored on."""

    data: Dataset
    game: Game | None  # in which they were played, if it is at hand
    seed: int
    progress: Callable[[int, int], None] | None

    def episodes(self) -> Iterator[tuple[int, Any]]:
        """Yield each episode with its number, and report the progress after each."""
        done, total = 0, len(self.data)
        for number, episode in enumerate(self.data.episodes):
            yield number, episode
            done += len(episode)
            if self.progress:
                self.progress(done, total)


class Tally:
    """Sums by name and cluster. A cluster is an episode: the independent unit of an interval."""

    def __init__(self) -> None:
        self._sums: dict[Hashable, dict[int, Any]] = defaultdict(lambda: defaultdict(int))

    def __iter__(self) -> Iterator[Hashable]:
        return iter(self._sums)

    def add(self, name: Hashable, cluster: int, values: ArrayLike) -> None:
        self._sums[name][cluster] += np.asarray(values)

    def sums(self, name: Hashable) -> np.ndarray:
        """Return `[clusters, ...]`, with the shape of the added values after the first axis."""
        return np.array(list(self._sums.get(name, {}).values()))


def metric_of(sums: np.ndarray, *, zero_baseline: bool = False) -> Metric:
    """Return `sum(hits) / sum(cases)`, with its interval, for the model and the baseline.

    `sums` is `[clusters, 3]`: the model's hits, those of "nothing changes", and the cases. With
    `zero_baseline`, "nothing changes" is wrong by definition, so its interval has no width.
    """
    hits, unchanged, cases = sums.reshape(-1, 3).T.astype(int).tolist()
    baseline = zero_share(sum(cases)) if zero_baseline else pooled_share(unchanged, cases)
    return Metric(pooled_share(hits, cases), baseline)


def detection(sums: ArrayLike) -> Detection:
    """Return `precision = right / predicted` and `recall = right / real` of endings.

    `sums` is `[episodes, 4]`: the right, predicted and real endings, and the transitions.
    An episode ends once, but a model may raise a false alarm at each of its transitions.
    """
    right, predicted, real, ticks = np.reshape(sums, (-1, 4)).T
    length = float(ticks.mean()) if len(ticks) else 0
    return Detection(pooled_share(right, predicted, most_misses=length), pooled_share(right, real))


def count_endings(predicted: ArrayLike, real: ArrayLike) -> list[int]:
    """Return an episode's row for `detection`, given two `[transitions]` arrays of flags."""
    flags = np.logical_and(predicted, real), predicted, real
    return [*(int(np.count_nonzero(it)) for it in flags), np.size(real)]


def endings_of(episodes: Sequence[tuple[np.ndarray, np.ndarray]]) -> Endings:
    """Each episode has [transitions] of predicted and of real outcomes, as the header's codes."""
    win, loss = (
        [count_endings(ours == it, real == it) for ours, real in episodes] for it in (WIN, LOSS)
    )
    return Endings(detection(win), detection(loss))
