"""The clock of a budget in ms, which stands still while the thread waits for a core."""

import sys
import time
from collections.abc import Callable

from fml_engine.contract.compiled.callbacks import register


def time_had_ns() -> int:
    """Return wall time less this thread's waits for a core, from an arbitrary origin.

    Only Linux tells those waits. Elsewhere it is the thread's CPU time.
    """
    waited = waited_ns()
    while waited is not None:
        now, before, waited = time.perf_counter_ns(), waited, waited_ns()
        if waited == before:  # or else it lost its core between the two readings
            return now - before
    return _cpu_ns()


def _cpu_ns() -> int:
    """Return the thread's CPU time. On Windows that ticks every 15.6 ms, so use wall time."""
    return time.perf_counter_ns() if sys.platform == "win32" else time.thread_time_ns()


def waited_ns() -> int | None:
    """Return how long this thread has waited for a core, or None if the system does not tell."""
    try:
        with open("/proc/thread-self/schedstat", "rb", buffering=0) as file:
            _, waited, turns = map(int, file.read(100).split())
    except (OSError, ValueError):
        return None
    return waited if turns else None  # a kernel that does not keep count gives zeros


def wall_deadline(deadline: int, clock: Callable[[], int] = time_had_ns) -> int:
    """Convert a time by `clock` to that of compiled code, supposing no more waits."""
    return deadline - clock() + time.perf_counter_ns()


class Timer:
    """Postpones a compiled search's deadline by the time that it has waited for a core.

    The search calls it when the wall clock says that time is up. A search that `calls_python` is
    charged for what that code waits for, such as a GPU or a simulator.
    """

    def __init__(self, ms: float, calls_python: bool) -> None:
        self.handle, self._clock = register(self), time_had_ns if calls_python else _cpu_ns
        self._deadline = self._clock() + round(ms * 1e6)

    def answer(self, *_: int) -> int:
        """Return the deadline by the clock of compiled code."""
        return wall_deadline(self._deadline, self._clock)
