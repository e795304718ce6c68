"""Place sprites on a tile one by one, each time the one that most lowers the error."""

import numpy as np
from numpy.typing import NDArray

from fml_engine.contract.compiled.jit import entry, kernel

MOST_ERROR = 96  # of a pixel: the sum of its channels' differences counts up to this
_OVERLAP = 10  # the price of a pixel that an earlier sprite has too
Colours = NDArray[np.int16]
Errors = NDArray[np.int32]
Mask = NDArray[np.bool_]


@kernel
def _error(tile: Colours, y: int, x: int, pixels: Colours, v: int, u: int) -> int:
    total = 0
    for channel in range(3):
        total += abs(tile[y, x, channel] - pixels[v, u, channel])
    return min(total, MOST_ERROR)


@entry(
    ahead="i2[:, :, ::1], i2[:, :, :, ::1], b1[:, :, ::1], "
    "i4[:, ::1], b1[:, ::1], i4[:, ::1], i8, i8, i8"
)
def place(
    tile: Colours,
    sprites: Colours,
    masks: Mask,
    errors: Errors,
    covered: Mask,
    placed: Errors,
    reach: int,
    strictness: int,
    price: int,
) -> int:
    """Fill `placed` with rows of sprite, dx and dy, and return their number.

    `errors` are those of the bare floor, and are lowered. A sprite is shifted by up to `reach`
    pixels. It must gain its `price`, and that again for each axis along which it is shifted. Its
    own error counts `strictness` times more, but not where an earlier one may lie over it.
    """
    side = len(tile)
    stride = 1 + side // 17 if reach else 1  # of large tiles, shifts are tried on some pixels
    for count in range(len(placed)):
        best = 0
        for sprite in range(len(sprites)):
            pixels, mask = sprites[sprite], masks[sprite]
            for dy in range(-reach, reach + 1):
                for dx in range(-reach, reach + 1):
                    gain = 0
                    for y in range(-(-max(0, dy) // stride) * stride, side + min(0, dy), stride):
                        for x in range(
                            -(-max(0, dx) // stride) * stride, side + min(0, dx), stride
                        ):
                            if not mask[y - dy, x - dx]:
                                continue
                            error = _error(tile, y, x, pixels, y - dy, x - dx)
                            if covered[y, x]:
                                gain += max(0, errors[y, x] - error) - _OVERLAP
                            else:
                                gain += errors[y, x] - (1 + strictness) * error
                    gain = gain * stride * stride - price * (1 + (dx != 0) + (dy != 0))
                    if gain > best:
                        best, placed[count, 0], placed[count, 1], placed[count, 2] = (
                            gain,
                            sprite,
                            dx,
                            dy,
                        )
        if not best:
            return count
        sprite, dx, dy = placed[count, 0], placed[count, 1], placed[count, 2]
        for y in range(max(0, dy), side + min(0, dy)):
            for x in range(max(0, dx), side + min(0, dx)):
                if masks[sprite, y - dy, x - dx]:
                    error = _error(tile, y, x, sprites[sprite], y - dy, x - dx)
                    errors[y, x] = min(error, errors[y, x]) if covered[y, x] else error
                    covered[y, x] = True
    return len(placed)
