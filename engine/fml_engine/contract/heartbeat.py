"""Heartbeats, by which the process that watches a worker tells work from a hang.

Outside a worker nobody listens, and they do nothing.
"""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from numba.core import event

INTERVAL = 0.05  # seconds between two beats, at least


class _Heart(event.Listener):  # type: ignore[misc]
    """Sends the beats. It pauses the limits while Numba compiles or loads code."""

    def __init__(self) -> None:
        self.send: Callable[[bool], None] | None = None
        self.watches = self.pauses = 0
        self._sent, self._sent_at = False, 0.0

    def beat(self) -> None:
        if self.send:
            is_watched, now = self.watches > 0 and not self.pauses, time.perf_counter()
            if is_watched != self._sent or (is_watched and now > self._sent_at + INTERVAL):
                self._sent, self._sent_at = is_watched, now
                self.send(is_watched)

    def on_start(self, event: Any) -> None:
        self.pauses += 1
        self.beat()

    def on_end(self, event: Any) -> None:
        self.pauses -= 1
        self.beat()


_heart = _Heart()


def report_to(send: Callable[[bool], None]) -> None:
    """From now on, call `send` with True at a beat, and with False when none is to be expected."""
    _heart.send = send
    event.register("numba:compiler_lock", _heart)


def beat() -> None:
    """Say that a move was made."""
    _heart.beat()


@contextmanager
def watched() -> Iterator[None]:
    """Apply the task's limits within this block."""
    _heart.watches += 1
    try:
        beat()
        yield
    finally:
        _heart.watches -= 1
        beat()


@contextmanager
def paused() -> Iterator[None]:
    """Suspend the limits within this block, in which fml does work of its own."""
    _heart.on_start(None)
    try:
        yield
    finally:
        _heart.on_end(None)
