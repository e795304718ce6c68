"""Limits on the time and memory of a user's code in a worker process, and their watchdog."""

import time
from contextlib import suppress
from numbers import Real
from typing import NamedTuple

import psutil

from fml.workers.machine import usable_memory
from fml_engine.contract import heartbeat
from fml_engine.contract.errors import InputError, require_count

_SECONDS, _SECONDS_A_CALL = 60.0, 0.1  # the default timeout, and what each call adds to it
_LEAST_MB = 2_000  # of the default limit on memory
_LONGEST_GAP = 1.0  # seconds between two checks that count at most, as when a laptop sleeps
_FAMILY_SECONDS = 0.5  # between two searches for a worker's own child processes


class Limits(NamedTuple):
    """The time and the memory that a user's code may take. None stands for the default."""

    timeout: float | None = None  # seconds for one move, or for making an agent
    memory_mb: int | None = None  # by which a task may grow its process

    def for_budget(self, calls: int | None, ms: float | None) -> "Limits":
        """Fill in the default timeout for a move with this budget."""
        usual = _SECONDS + _SECONDS_A_CALL * (calls or 0) + 2 * (ms or 0) / 1e3
        return self._replace(timeout=self.timeout or usual)


def require_limits(timeout: float | None, memory_mb: int | None) -> Limits:
    is_number = isinstance(timeout, Real) and not isinstance(timeout, bool)
    if timeout is not None and not (is_number and timeout > 0):
        raise InputError(f"timeout is {timeout!r}; give a number of seconds above 0")
    return Limits(timeout, None if memory_mb is None else require_count("memory_mb", memory_mb))


class Watchdog:
    """Holds one task to its limits. Its process shares the machine with `workers` - 1 others."""

    def __init__(self, process: psutil.Process, limits: Limits, workers: int) -> None:
        self._timeout = limits.timeout or _SECONDS
        self.memory_mb = limits.memory_mb or max(
            _LEAST_MB, usable_memory() // 10**6 // workers // 2
        )
        self.grown_mb = self._silence = 0.0
        self._process, self._family, self._family_at = process, [process], time.perf_counter()
        self._is_watched, self._last = False, self._measure()

    def on_heartbeat(self, is_watched: bool) -> None:
        """Restart the timeout. `is_watched` says whether the limits apply from now on."""
        self._update()
        self._is_watched, self._silence = is_watched, 0.0

    def breach(self) -> str | None:
        """Return a message if a limit has been passed."""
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
        """Add the time and the memory used since the last check.

        While the process computes, only its CPU time counts, so that a busy machine fails no task.
        """
        before, self._last = self._last, self._measure()
        if self._is_watched:
            passed = min(self._last.time - before.time, _LONGEST_GAP)
            worked = self._last.cpu_time - before.cpu_time
            self._silence += min(passed, worked) if self._last.is_running and worked > 0 else passed
            self.grown_mb += self._last.megabytes - before.megabytes

    def _measure(self) -> "Usage":
        now, cpu_time, size, is_running = time.perf_counter(), 0.0, 0, False
        if now > self._family_at + _FAMILY_SECONDS:
            self._family, self._family_at = family_of(self._process), now
        for member in self._family:
            with suppress(psutil.Error), member.oneshot():  # it may just have ended
                cpu_time += sum(member.cpu_times()[:2])
                size += member.memory_info().rss
                is_running |= member.status() == psutil.STATUS_RUNNING
        return Usage(now, cpu_time, size / 1e6, is_running)


class Usage(NamedTuple):
    time: float  # seconds
    cpu_time: float  # seconds
    megabytes: float
    is_running: bool


def family_of(process: psutil.Process) -> list[psutil.Process]:
    """Return a process and its descendants. On Windows, a venv's Python is itself a child."""
    with suppress(psutil.Error):
        return [process, *process.children(recursive=True)]
    return [process]
