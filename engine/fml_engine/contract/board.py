"""Sprites on a board: the part of an observation that is drawn."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

Objects = NDArray[Any]
OBJECT = np.dtype(
    [(name, "i4") for name in ("id", "type", "x", "y", "w", "h")]
    + [("ox", "f8"), ("oy", "f8"), ("hidden", "?")],
    align=True,
)


_NO_OBJECTS = np.frombuffer(b"", OBJECT)


@dataclass(frozen=True, eq=False, slots=True, kw_only=True)
class Board:
    """Lengths are in pixels, with the origin at the top left."""

    objects: Objects = field(default_factory=lambda: _NO_OBJECTS, repr=False)
    """[sprites] of `OBJECT`, in ascending id: id, type, x, y, w, h, heading ox and oy, hidden."""
    type_names: tuple[str, ...] = field(default=(), repr=False)
    """By `objects["type"]`. Numbers differ between sources, so match types by name."""
    categories: tuple[str, ...] = field(default=(), repr=False)
    """Of each type, from `CATEGORIES`."""
    width: int = 0
    height: int = 0
    block_size: int = 1
    """The side of a cell."""


def joined_objects(pieces: Iterable[Objects]) -> Objects:
    """Concatenate as raw bytes, which is many times faster than field by field."""
    return np.frombuffer(bytearray().join(piece.tobytes() for piece in pieces), OBJECT)


def categories_of(*boards: Board) -> dict[str, str]:
    """Return the category of each type by its name."""
    return dict(pair for it in boards for pair in zip(it.type_names, it.categories, strict=True))


def shape_of(board: Board) -> tuple[int, int]:
    """Return the number of rows and of columns."""
    return -(-board.height // board.block_size), -(-board.width // board.block_size)


def avatars_of(board: Board) -> Objects:
    is_avatar = np.array([category == "avatar" for category in board.categories], bool)
    return board.objects.compress(is_avatar[board.objects["type"]])
