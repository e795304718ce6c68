"""Fill the slots and read features from them, in play and in training alike."""

from typing import Any

from numba import from_dtype, types

from fml.models.arrays.compiled import layout
from fml.models.arrays.compiled.layout import BLOCKS, CHANGE, LOST, NEXT, NOW, Array, RawFeature
from fml_engine.contract.compiled.jit import entry, kernel


@kernel
def slot_of(block: int, width: int, index: int) -> int:
    """Return the slot of a sensor or symbol. The custom sensors are block `LOST + 1`."""
    return BLOCKS + block * width + index


@kernel
def read(slots: Array, feature: RawFeature) -> float:
    if feature.test == layout.EQUALS:
        return 1.0 if slots[feature.slot] == feature.value else 0.0
    if feature.test == layout.AROUND:
        count = 0.0
        for place in range(layout.NEIGHBOUR, layout.NEIGHBOUR + layout.RING):
            count += slots[place] == feature.value
        return count
    if feature.test == layout.HINGE:
        return max(0.0, float(slots[feature.slot]) - feature.value)
    return float(slots[feature.slot])


@kernel
def fill_start(
    slots: Array, width: int, is_grid: bool, now: Array, custom: Any, action: int
) -> None:
    """Fill the slots that are known before a step, and clear those that it will fill."""
    slots[layout.ACTION] = action
    for index in range(len(custom)):
        slots[slot_of(LOST + 1, width, index)] = custom[index]
    for index in range(4 * width):
        slots[BLOCKS + index] = 0.0
    for index in range(len(now)):
        if not is_grid:
            slots[slot_of(NOW, width, index)] = now[index]
        elif now[index] < width:
            slots[slot_of(NOW, width, int(now[index]))] += 1
    for index in range(layout.SMALL_BOARD if is_grid else 0):
        slots[layout.CELLS + index] = now[index] if index < len(now) else layout.OUTSIDE


@kernel
def fill_next(slots: Array, width: int, is_grid: bool, index: int, old: float, new: float) -> None:
    """Enter the next value of a sensor or cell. Symbols from `width` on were never trained on."""
    if not is_grid:
        slots[slot_of(NEXT, width, index)], slots[slot_of(CHANGE, width, index)] = new, new - old
    elif old < width:
        slots[slot_of(NEXT, width, int(new))] += 1
        slots[slot_of(CHANGE, width, int(new))] += new != old
        slots[slot_of(LOST, width, int(old))] += new != old


@kernel
def fill_neighbours(slots: Array, now: Array, columns: int, wraps: bool, cell: int) -> None:
    """Fill the slots of a cell's row, column and neighbours."""
    rows, row, column = len(now) // columns, cell // columns, cell % columns
    slots[layout.ROW], slots[layout.COLUMN] = row, column
    for place in range(len(layout.ACROSS)):
        y, x = row + layout.DOWN[place], column + layout.ACROSS[place]
        if wraps:
            y, x = y % rows, x % columns
        inside = 0 <= y < rows and 0 <= x < columns
        slots[layout.NEIGHBOUR + place] = now[y * columns + x] if inside else layout.OUTSIDE


_TABLE = types.float64[:, ::1]


@entry(
    ahead=(
        *(types.int64, types.int64, types.boolean, _TABLE, _TABLE, _TABLE, types.int64[:, ::1]),
        *(from_dtype(layout.FEATURE)[::1], types.float64[::1], _TABLE),
    )
)
def read_cases(
    width: int,
    columns: int,
    wraps: bool,
    before: Array,
    after: Array,
    custom: Array,
    facts: Array,
    features: Array,
    slots: Array,
    out: Array,
) -> None:
    """Write the features of training cases to `out`, [cases, features].

    `before` and `after` are [cases, values or cells], and `custom` is [cases, custom sensors].
    `facts` is [cases, 3]: the action, the ending, and a cell or -1. `columns` is 0 for values.
    """
    for case in range(len(out)):
        now = before[case]
        fill_start(slots, width, columns > 0, now, custom[case], facts[case, 0])
        slots[layout.ENDED] = facts[case, 1]
        if facts[case, 2] >= 0:
            fill_neighbours(slots, now, columns, wraps, facts[case, 2])
        else:
            for index in range(len(now)):
                fill_next(slots, width, columns > 0, index, now[index], after[case, index])
        for place in range(len(features)):
            out[case, place] = read(slots, features[place])
