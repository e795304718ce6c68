"""What a user's code may take in a worker process, and the watch that is kept on it."""

import functools
import time
from contextlib import suppress
from numbers import Real
from typing import NamedTuple

import psutil

from fml.workers.machine import usable_memory
from fml_engine.contract import heartbeat
from fml_engine.contract.errors import InputError, require_count

_SECONDS, _SECONDS_A_CALL = 60.0, 0.1  # of the default timeout
_LEAST_MB = 2_000  # of the default limit on memory
_LONGEST_LOOK = 1.0  # seconds that count of a gap between two looks, as when a laptop sleeps
_FAMILY_SECONDS = 0.5  # between two searches for a worker's own child processes


class Limits(NamedTuple):
    """None stands for the default."""

    timeout: float | None = None  # seconds for one move, or for making an agent
    memory_mb: int | None = None  # by which a task may grow its process

    def for_budget(self, calls: int | None, ms: float | None) -> "Limits":
        usual = _SECONDS + _SECONDS_A_CALL * (calls or 0) + 2 * (ms or 0) / 1e3
        return self._replace(timeout=self.timeout or usual)


def require_limits(timeout: float | None, memory_mb: int | None) -> Limits:
    is_number = isinstance(timeout, Real) and not isinstance(timeout, bool)
    if timeout is not None and not (is_number and timeout > 0):
        raise InputError(f"timeout is {timeout!r}; give a number of seconds above 0")
    return Limits(timeout, None if memory_mb is None else require_count("memory_mb", memory_mb))


class Watch:
    """Of one task, in a process that shares the machine with `workers` - 1 others."""

    def __init__(self, process: psutil.Process, limits: Limits, workers: int) -> None:
        self._timeout = limits.timeout or _SECONDS
        self.memory_mb = limits.memory_mb or max(_LEAST_MB, _all_mb() // workers // 2)
        self.grown_mb = self._silence = 0.0
        self._process, self._family, self._family_at = process, [process], time.perf_counter()
        self._is_watched, self._last = False, self._read()

    def hear(self, is_watched: bool) -> None:
        """Take a sign of life."""
        self._update()
        self._is_watched, self._silence = is_watched, 0.0

    def breach(self) -> str | None:
        """Return which limit is passed, if any is."""
        self._update()
        if self.grown_mb > self.memory_mb:
            return (
                f"it took more than the limit of {self.memory_mb:,} MB of memory; "
                "mend the leak, or raise --memory-mb"
            )
        if self._silence > self._timeout + heartbeat.INTERVAL:
            return (
                f"it made no move within the limit of {self._timeout:g} s; "
                "mend the hang, or raise --timeout"
            )
        return None

    def _update(self) -> None:
        """While a process computes, its CPU time counts, so that a busy machine fails nobody."""
        before, self._last = self._last, self._read()
        if self._is_watched:
            passed = min(self._last.time - before.time, _LONGEST_LOOK)
            worked = self._last.cpu_time - before.cpu_time
            self._silence += min(passed, worked) if self._last.runs and worked > 0 else passed
            self.grown_mb += self._last.megabytes - before.megabytes

    def _read(self) -> "_Reading":
        now, cpu_time, size, runs = time.perf_counter(), 0.0, 0, False
        if now > self._family_at + _FAMILY_SECONDS:
            self._family, self._family_at = family_of(self._process), now
        for member in self._family:
            with suppress(psutil.Error), member.oneshot():  # it may just have ended
                cpu_time += sum(member.cpu_times()[:2])
                size += member.memory_info().rss
                runs |= member.status() == psutil.STATUS_RUNNING
        return _Reading(now, cpu_time, size / 1e6, runs)


class _Reading(NamedTuple):
    time: float
    cpu_time: float
    megabytes: float
    runs: bool


@functools.cache
def _all_mb() -> int:
    return usable_memory() // 10**6


def family_of(process: psutil.Process) -> list[psutil.Process]:
    """With its descendants. On Windows, a virtual environment's Python is itself a child."""
    with suppress(psutil.Error):
        return [process, *process.children(recursive=True)]
    return [process]
