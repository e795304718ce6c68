"""A bounded table of what the search knows about each state."""

from typing import Any

from numpy.typing import NDArray

from fml_engine.contract.compiled.jit import dtype_of, f32, i16, i32, i64, kernel

NONE = -1  # as a place, a move, a value or a depth
COMPLETE = 2**15 - 1  # the depth of a state whose every line has been followed to its end
BUCKET = 4


class Entry:
    key: i64
    move: i32  # the best one
    steps: i32  # spent at and below it; 0 in a free entry
    value: f32  # the best goal found below it
    depth: i16  # to which it has been searched


ENTRY = dtype_of(Entry)


@kernel
def place_of(table: NDArray[Any], key: int) -> int:
    """Return the key's entry, or else the one in its bucket that was least work."""
    cheapest = first = key % (len(table) // BUCKET) * BUCKET
    for place in range(first, first + BUCKET):
        if table[place].key == key:
            return place
        if table[place].steps < table[cheapest].steps:
            cheapest = place
    return cheapest


@kernel
def holds(entry: Entry, key: int) -> bool:
    return entry.key == key and entry.steps > 0
