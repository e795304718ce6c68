"""How an environment lays out a grid or a screen, and the values beside it."""

import math
from collections.abc import Mapping
from typing import Any, Literal

import msgspec
import numpy as np

MAX_RESOURCES = 48


class Part(msgspec.Struct, frozen=True, omit_defaults=True):
    """One of Gymnasium's spaces of numbers. A bound of None is none."""

    kind: Literal["Box", "Discrete", "MultiDiscrete", "MultiBinary"]
    dtype: str
    shape: tuple[int, ...]
    low: tuple[int | float | None, ...]  # of each channel of a board, and else of each number
    high: tuple[int | float | None, ...]
    key: str | None = None  # in a `Dict`

    @property
    def names(self) -> list[str]:
        """Those of its numbers as resources."""
        count = math.prod(self.shape)
        return [str(self.key)] if count == 1 else [f"{self.key}.{it}" for it in range(count)]

    def shown(self, values: Any) -> Any:
        """Return an element of the space, or a batch of them, from [..., names] of resources."""
        low, high = (np.array(it, float) for it in (self.low, self.high))  # None becomes NaN
        clipped = np.fmin(np.fmax(values, low), high)
        array = clipped.astype(self.dtype).reshape((*clipped.shape[:-1], *self.shape))
        return array[()] if self.kind == "Discrete" else array


class Layout(msgspec.Struct, frozen=True, omit_defaults=True):
    """A cell's number is the sum of each channel's weight times its value above the lowest."""

    board: Part
    axes: tuple[int, ...]  # of the board's rows, its columns and any channels
    weights: tuple[int, ...] = ()
    beside: tuple[Part, ...] = ()
    tile: int = 0  # pixels along a tile's side, if the board is a screen
    corner: tuple[int, int] = (0, 0)  # the row and the column of a pixel at which a tile begins

    @property
    def size(self) -> tuple[int, int]:
        """The board's rows and columns: cells, or a screen's pixels."""
        return self.board.shape[self.axes[0]], self.board.shape[self.axes[1]]

    def board_of(self, shown: Any) -> np.ndarray:
        """Return [rows, columns] or [rows, columns, channels]. A screen gets three channels."""
        board = np.transpose(shown if self.board.key is None else shown[self.board.key], self.axes)
        return np.broadcast_to(np.atleast_3d(board), (*board.shape[:2], 3)) if self.tile else board

    def packed(self, board: np.ndarray) -> np.ndarray:
        return (board - np.array(self.board.low)) @ self.weights if self.weights else board

    def resources_of(self, shown: Any) -> dict[str, float]:
        pairs = (zip(it.names, np.ravel(shown[it.key]).tolist(), strict=True) for it in self.beside)
        return {name: value + 0 for own in pairs for name, value in own if value}

    def shown(self, board: np.ndarray, resources: Mapping[str, float]) -> Any:
        """Return the environment's observation of a grid of packed numbers, or of a screen."""
        if self.tile and len(self.board.low) == 1:
            board = board[..., :1] if len(self.axes) == 3 else board[..., 0]
        elif self.weights:
            rest, board = board, np.zeros((*board.shape, len(self.weights)), np.int64)
            for channel in np.argsort(self.weights, kind="stable")[::-1]:
                board[..., channel], rest = np.divmod(rest, self.weights[channel])
            board += np.array(self.board.low)
        board = np.transpose(board, np.argsort(self.axes)).astype(self.board.dtype, order="C")
        if self.board.key is None:
            return board
        beside = {it.key: it.shown([resources.get(n, 0) for n in it.names]) for it in self.beside}
        return {self.board.key: board} | beside

    def flaw(self) -> str | None:
        board, channels = self.board, len(self.board.low)
        is_sound = sorted(self.axes) == list(range(len(board.shape))) and len(self.axes) in (2, 3)
        is_sound &= all(it > 0 for it in (*self.weights, *board.shape)) and self.tile >= 0
        is_sound &= all(it.dtype in np.sctypeDict for it in (board, *self.beside))
        is_sound &= all(len(it.low) == len(it.high) == len(it.names) for it in self.beside)
        is_sound &= len(self.weights) in (0, channels) and channels == len(board.high) > 0
        return None if is_sound and None not in (*board.low, *board.high) else "a malformed layout"


def axes_of(shape: tuple[int, ...]) -> tuple[int, ...]:
    """Return `Layout.axes`. Channels are the last axis, unless the first is the shortest."""
    return (1, 2, 0) if len(shape) == 3 and shape[0] < min(shape[1:]) else tuple(range(len(shape)))
