"""Fill the slots and read inputs from them, in play and in training alike."""

from typing import Any

from fml.models.arrays.compiled.layout import (
    ACROSS,
    ACTION,
    AROUND,
    BLOCKS,
    CELLS,
    CHANGE,
    COLUMN,
    DOWN,
    ENDED,
    EQUALS,
    HINGE,
    LOST,
    NEIGHBOUR,
    NEXT,
    NOW,
    OUTSIDE,
    RING,
    ROW,
    SMALL_BOARD,
    Array,
    Input,
)
from fml_engine.contract.compiled.jit import entry, kernel


@kernel
def slot_of(block: int, width: int, index: int) -> int:
    """The block after the last is that of the user's own sensors."""
    return BLOCKS + block * width + index


@kernel
def read(slots: Array, source: Input) -> float:
    if source.test == EQUALS:
        return 1.0 if slots[source.slot] == source.value else 0.0
    if source.test == AROUND:
        count = 0.0
        for place in range(NEIGHBOUR, NEIGHBOUR + RING):
            count += slots[place] == source.value
        return count
    if source.test == HINGE:
        return max(0.0, float(slots[source.slot]) - source.value)
    return float(slots[source.slot])


@kernel
def note_start(slots: Array, width: int, is_grid: bool, now: Array, own: Any, action: int) -> None:
    slots[ACTION] = action
    for index in range(len(own)):
        slots[slot_of(LOST + 1, width, index)] = own[index]
    for index in range(4 * width):
        slots[BLOCKS + index] = 0.0
    for index in range(len(now)):
        if not is_grid:
            slots[slot_of(NOW, width, index)] = now[index]
        elif now[index] < width:
            slots[slot_of(NOW, width, int(now[index]))] += 1
    for index in range(SMALL_BOARD if is_grid else 0):
        slots[CELLS + index] = now[index] if index < len(now) else OUTSIDE


@kernel
def note_next(slots: Array, width: int, is_grid: bool, index: int, old: float, new: float) -> None:
    """Symbols from `width` on are ones that training never saw."""
    if not is_grid:
        slots[slot_of(NEXT, width, index)], slots[slot_of(CHANGE, width, index)] = new, new - old
    elif old < width:
        slots[slot_of(NEXT, width, int(new))] += 1
        slots[slot_of(CHANGE, width, int(new))] += new != old
        slots[slot_of(LOST, width, int(old))] += new != old


@kernel
def look_around(slots: Array, now: Array, columns: int, wraps: bool, cell: int) -> None:
    rows, row, column = len(now) // columns, cell // columns, cell % columns
    slots[ROW], slots[COLUMN] = row, column
    for place in range(len(ACROSS)):
        y, x = row + DOWN[place], column + ACROSS[place]
        if wraps:
            y, x = y % rows, x % columns
        inside = 0 <= y < rows and 0 <= x < columns
        slots[NEIGHBOUR + place] = now[y * columns + x] if inside else OUTSIDE


@entry()
def read_cases(
    width: int,
    columns: int,
    wraps: bool,
    before: Array,
    after: Array,
    own: Array,
    facts: Array,
    inputs: Array,
    slots: Array,
    out: Array,
) -> None:
    """A case's `facts` are its action, its ending, and its cell or -1. Values have no columns."""
    for case in range(len(out)):
        now = before[case]
        note_start(slots, width, columns > 0, now, own[case], facts[case, 0])
        slots[ENDED] = facts[case, 1]
        if facts[case, 2] >= 0:
            look_around(slots, now, columns, wraps, facts[case, 2])
        else:
            for index in range(len(now)):
                note_next(slots, width, columns > 0, index, now[index], after[case, index])
        for place in range(len(inputs)):
            out[case, place] = read(slots, inputs[place])
