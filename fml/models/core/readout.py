"""Where compiled code finds what a state shows, without making an `Observation`."""

from collections.abc import Callable, Hashable, Mapping
from typing import NamedTuple

import numpy as np

from fml_engine.contract.compiled.jit import Bytes
from fml_engine.contract.observation import Outcome

_NO_BYTES = np.zeros(0, np.uint8)


class Drawing(NamedTuple):
    """A compiled function that writes a state's grid, as 64-bit numbers, first on a canvas."""

    draw: Callable[[Bytes, Bytes, Bytes, Bytes], None]
    """(legend, state, memory, canvas). It must be called after every step."""
    legend: Bytes  # is only read
    canvas_bytes: int
    memory: Bytes = _NO_BYTES  # the state's own, which `draw` keeps up to date


class Readout(NamedTuple):
    """It holds for a state and for all that steps make of it.

    Without a `drawing` or `symbols`, the state's `describe` lists its sprites or values.
    """

    setting: Hashable = None  # states of one model that agree in this can step in one context
    drawing: Drawing | None = None
    symbols: np.ndarray | None = None  # each cell is a real, which is a place among these
    cells_at: int = 0  # in the buffer
    scales: Mapping[str, tuple[int, float]] = {}  # a resource is (amount - first) * second
    amounts_at: int = 0  # in the buffer: 32 bits for each of `scales`; other resources stay
    outcomes: tuple[Outcome, Outcome] = "win", "loss"  # what a win and a loss are shown as
    waits_if_illegal: bool = False  # action 0 must be played in place of an illegal one
