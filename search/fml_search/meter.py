"""Count what a user's agent spends on each move, and hold it to its budget."""

import math
import time

from fml_engine.contract.errors import InputError
from fml_search.timer import time_had_ns

_TOLERANCE = 0.25  # of the time, by which an episode's moves may run over or fall short
_SLACK_MS = 2.0  # more for each move, since timers and schedulers are no finer
_PAUSE_MS = 500.0  # of one overrun that is left out, such as a garbage collection
_MIN_SHORTFALL_MS = 100.0
_MIN_MS = 1e-3


class BudgetError(InputError):
    """An agent has passed its budget."""


class Meter:
    """Counts an episode's calls and time. Outside a move or a budget, it limits nothing."""

    def __init__(self, calls: int | None, ms: float | None) -> None:
        self.calls, self.ms = calls, ms
        self.used = self.moves = 0
        self.running = self._read_ms_left = False
        self._overtime = self._longest_overrun = self._shortfall = 0.0  # in ms

    @property
    def calls_left(self) -> float:
        return self.calls - self.used if self.running and self.calls else math.inf

    @property
    def ms_left(self) -> float:
        self._read_ms_left = True
        return self.ms - self._ms_had() if self.running and self.ms else math.inf

    def start(self) -> None:
        self.used, self.moves, self.running = 0, self.moves + 1, True
        self._read_ms_left = False
        if self.ms:
            self._began_had, self._began = time_had_ns(), time.perf_counter_ns()

    def require(self, calls: int) -> None:
        """Raise a `BudgetError` if the move has no room for so many calls, or is far overdue."""
        if calls > self.calls_left:
            raise BudgetError(
                f"it needs more than its {self.calls:,} calls for a move; let it stop when "
                "state.calls_left is 0, or give it more calls"
            )
        if self.running and self.ms and self._ms_passed() > self.ms + _PAUSE_MS:  # cheaper to read
            self._require_in_time(max(0.0, self._ms_had() - self.ms))

    def charge(self, calls: int) -> None:
        self.require(calls)
        self.count(calls)

    def count(self, calls: int) -> None:
        if self.running:
            self.used += calls

    def cut_to_remainder(
        self, calls: int | None, ms: float | None
    ) -> tuple[int | None, float | None]:
        """Return a search's budget, cut to what the move has left."""
        self.require(1)
        if self.running and self.calls:
            calls = min(calls or self.calls, self.calls - self.used)
        if self.running and self.ms:
            ms = max(_MIN_MS, min(ms or self.ms, self.ms_left))
        return calls, ms

    def check_time(self) -> None:
        """After a move, refuse an episode whose moves took too long, or were kept from a core.

        A move that lasts over half its `ms` and never reads `ms_left` may go by the wall clock. It
        falls short by its waits for a core, as far as it did not make up for them.
        """
        if not self.ms:
            return
        had, passed = self._ms_had(), self._ms_passed()
        self._require_in_time(overrun := max(0.0, had - self.ms))
        self._overtime += overrun
        self._longest_overrun = max(self._longest_overrun, overrun)
        if self.ms / 2 < passed and not self._read_ms_left:
            self._shortfall += max(0.0, min(passed, self.ms) - had)
        if self._shortfall > max(self._allowed_ms(), _MIN_SHORTFALL_MS):
            raise InputError(
                f"other work on this machine took {self._shortfall / self.moves:.0f} of its "
                f"{self.ms:g} ms a move; let it stop by state.ms_left, which leaves that out, or "
                "free a core for each worker, or give a budget in calls"
            )

    def _require_in_time(self, overrun: float) -> None:
        pause = min(max(self._longest_overrun, overrun), _PAUSE_MS)
        if self._overtime + overrun - pause > self._allowed_ms():
            raise BudgetError(
                f"it ran {self._overtime + overrun:,.0f} ms over its {self.ms:g} ms a move by move "
                f"{self.moves}; let it stop before state.ms_left is 0, or give it more ms"
            )

    def _allowed_ms(self) -> float:
        return (_TOLERANCE * (self.ms or 0) + _SLACK_MS) * max(self.moves, 4)

    def _ms_had(self) -> float:
        return (time_had_ns() - self._began_had) / 1e6

    def _ms_passed(self) -> float:
        return (time.perf_counter_ns() - self._began) / 1e6
