"""Match the cells that one type has in two frames, at least cost (Kuhn, 1955).

A move costs its squared length, so that a row of like things is taken to shift as a whole, and a
little less if it repeats the object's last. A removal together with a birth costs more than any
move of up to two cells along each axis. A type that `wraps` may also step over an edge, at a
small extra cost. The avatar is the same one however far it has gone. If one step of all
explains what is left after a removal, that is taken, as the cheapest match would blame the last.
"""

from collections.abc import Sequence

import numpy as np

from fml.models.tracked.schema import DIRECTIONS, TrackedType

_REACH = 2  # cells
_LEAST_FORMATION = 2
_UNMATCHED, _WRAPPING, _REPEATING = 30.0, 0.6, 0.7


def displacement(old: int, new: int, shape: tuple[int, int]) -> tuple[int, int]:
    """Return the shortest dx and dy from one cell to another. Cells are numbered row by row."""
    rows, columns = shape
    dy, dx = new // columns - old // columns, new % columns - old % columns
    return _shortest(dx, columns), _shortest(dy, rows)


def _shortest(offset: int, size: int) -> int:
    return offset - size * ((2 * offset > size) - (2 * offset < -size))


def match(
    old: Sequence[int],
    last_moves: Sequence[tuple[int, int]],
    new: Sequence[int],
    shape: tuple[int, int],
    info: TrackedType,
) -> dict[int, int]:
    """Return the new cell of each old one that has one."""
    if len(old) == len(new) == 1:
        places = zip(divmod(old[0], shape[1]), divmod(new[0], shape[1]), shape, strict=True)
        is_near = all(
            abs(a - b) <= _REACH or (info.wraps and abs(a - b) == size - 1) for a, b, size in places
        )
        return {old[0]: new[0]} if is_near or info.category == "avatar" else {}
    if shifted := _in_formation(old, last_moves, new, shape):
        return shifted
    from scipy.optimize import linear_sum_assignment  # slow to load

    sizes = np.array(shape)[:, None, None]
    starts, ends = (np.array(np.divmod(it, shape[1])) for it in (old, new))
    offsets = ends[:, None] - starts[..., None]  # [dy and dx, old, new]
    wraps = (abs(offsets) == sizes - 1) & (sizes > 2) & info.wraps
    offsets -= wraps * np.sign(offsets) * sizes
    costs = (offsets**2).sum(axis=0) + _WRAPPING * wraps.any(axis=0)
    is_repeated = (offsets == np.array(last_moves).T[::-1, :, None]).all(axis=0)
    costs -= _REPEATING * (is_repeated & (costs > 0))
    is_far = abs(offsets).max(axis=0) > _REACH
    costs[is_far] = _UNMATCHED
    pairs = zip(*linear_sum_assignment(costs), strict=True)
    return {old[row]: new[column] for row, column in pairs if not is_far[row, column]}


def _in_formation(
    old: Sequence[int],
    last_moves: Sequence[tuple[int, int]],
    new: Sequence[int],
    shape: tuple[int, int],
) -> dict[int, int]:
    """Return the pairs if one step of all gives the new cells, though some objects may be gone."""
    taken, columns = set(new), shape[1]
    if len(new) < _LEAST_FORMATION or not 0 < len(old) - len(new) <= 2:
        return {}
    for dx, dy in (last_moves[0], *DIRECTIONS):
        inside = (it for it in old if 0 <= it % columns + dx < columns)
        pairs = {it: cell for it in inside if (cell := it + dy * columns + dx) in taken}
        if len(pairs) == len(new):
            return pairs
    return {}
