"""Group short episodes, so that sending a task costs little beside playing it."""

from collections.abc import Iterable, Iterator
from typing import Any

from fml.experiments.plan import Job
from fml.results.records import Played

_MOST_EPISODES = 2_000


class Chunker:
    """An episode is taken to last as long as the latest ones like it; the first goes alone."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._lengths: dict[tuple[str, ...], float] = {}

    def note(self, ended: Iterable[tuple[Job, Any]]) -> None:
        for job, answer in ended:
            if isinstance(answer, Played):
                earlier = self._lengths.get(job.key[:3], answer.cpu_seconds)
                self._lengths[job.key[:3]] = (3 * earlier + answer.cpu_seconds) / 4

    def chunks(self, jobs: Iterable[Job]) -> Iterator[list[Job]]:
        chunk, seconds = list[Job](), 0.0
        for job in jobs:
            length = self._lengths.get(job.key[:3], self._seconds)
            is_full = seconds + length > self._seconds or len(chunk) == _MOST_EPISODES
            if chunk and (is_full or job.game is not chunk[0].game):
                yield chunk
                chunk, seconds = [], 0.0
            chunk.append(job)
            seconds += length
        if chunk:
            yield chunk
