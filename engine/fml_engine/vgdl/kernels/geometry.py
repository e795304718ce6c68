"""Rectangles, directions, and arithmetic as the reference does it."""

import math

from fml_engine.contract.compiled.jit import kernel
from fml_engine.vgdl.kernels.codes import DOWN, LEFT, RIGHT, UP
from fml_engine.vgdl.kernels.level import Level
from fml_engine.vgdl.kernels.sprite import Rect, Sprite

FARTHEST = 2**29
"""Positions and amounts stop here, so that the sum of two fits in 32 bits."""


@kernel
def trunc(value: float) -> int:
    """Round toward zero; NaN gives 0."""
    if abs(value) < FARTHEST:
        return int(value)
    return FARTHEST if value > 0 else -FARTHEST if value < 0 else 0


@kernel
def bounded(value: int) -> int:
    return max(-FARTHEST, min(FARTHEST, value))


@kernel
def length(x: float, y: float) -> float:
    return math.sqrt(x * x + y * y)


@kernel
def unit(x: float, y: float) -> tuple[float, float]:
    norm = length(x, y)
    return (0.0, 0.0) if norm == 0 else (x / norm, y / norm)


@kernel
def vector(action: int) -> tuple[float, float]:
    """Return an action's direction: (0, 0) for NIL and USE."""
    x = -1.0 if action == LEFT else 1.0 if action == RIGHT else 0.0
    y = -1.0 if action == UP else 1.0 if action == DOWN else 0.0
    return x, y


@kernel
def bearing(sprite: Sprite) -> tuple[float, float]:
    """Return the direction in which a sprite has moved since its turn began."""
    rect, previous = sprite.rect, sprite.previous
    return unit(float(rect.x - previous.x), float(rect.y - previous.y))


@kernel
def centre(rect: Rect) -> tuple[float, float]:
    return rect.x + rect.w / 2, rect.y + rect.h / 2


@kernel
def overlap(a: Rect, b: Rect) -> bool:
    across = max(a.x, b.x) < min(a.x + a.w, b.x + b.w)
    return across and max(a.y, b.y) < min(a.y + a.h, b.y + b.h)


@kernel
def copy_rect(source: Rect, target: Rect) -> None:
    target.x, target.y, target.w, target.h = source.x, source.y, source.w, source.h


@kernel
def over_edge(level: Level, rect: Rect) -> bool:
    return (
        rect.x < 0 or rect.y < 0 or rect.x + rect.w > level.width or rect.y + rect.h > level.height
    )


@kernel
def nearest_cell(level: Level, x: int, y: int) -> tuple[int, int]:
    """Return the column and row of a pixel, or of the nearest pixel on the board."""
    column = max(0, min(level.width - 1, x)) * level.block_reciprocal >> 40
    row = max(0, min(level.height - 1, y)) * level.block_reciprocal >> 40
    return column, row


@kernel
def centre_cell(level: Level, rect: Rect) -> int:
    """Return the cell that holds a rectangle's centre, or -1 off the board."""
    x, y = rect.x + rect.w // 2, rect.y + rect.h // 2
    if not (0 <= x < level.width and 0 <= y < level.height):
        return -1
    column, row = nearest_cell(level, x, y)
    return row * level.columns + column
