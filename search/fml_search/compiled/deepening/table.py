"""The transposition table: a bounded record of what the search knows about each state."""

from fml_engine.contract.compiled.jit import dtype_of, f32, i16, i32, i64, kernel
from fml_search.compiled.search import Array

COMPLETE = 2**15 - 1  # the depth of a state whose every line has been followed to its end
BUCKET = 4


class Entry:
    key: i64  # the state's hash
    move: i32  # the best one, or `NONE`
    steps: i32  # spent at and below it; 0 in a free entry
    value: f32  # the best goal found below it, or `NONE`
    depth: i16  # to which it has been searched, or `NONE`


ENTRY = dtype_of(Entry)


@kernel
def slot_of(table: Array, key: int) -> int:
    """Return the key's slot, or else the one in its bucket that took the fewest steps."""
    cheapest = first = key % (len(table) // BUCKET) * BUCKET
    for slot in range(first, first + BUCKET):
        if table[slot].key == key:
            return slot
        if table[slot].steps < table[cheapest].steps:
            cheapest = slot
    return cheapest


@kernel
def holds(entry: Entry, key: int) -> bool:
    return entry.key == key and entry.steps > 0
