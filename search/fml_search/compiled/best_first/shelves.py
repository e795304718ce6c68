"""Stored states. The newest write over the oldest, which are then made again by replay."""

from fml_engine.contract.compiled.header import header_of
from fml_engine.contract.compiled.jit import Bytes, kernel
from fml_search.compiled.best_first.layout import Shelf
from fml_search.compiled.search import NONE, Model, branch


@kernel
def shelve(model: Model, stored: Bytes, shelf: Shelf, state: Bytes) -> int:
    """Return the place of a copy, or `NONE` if the shelf is too small for it."""
    size = (int(header_of(state).used) + 63) & -64
    if size > shelf.room:
        return NONE
    left = shelf.room - shelf.written % shelf.room
    place = int(shelf.written + (left if size > left else 0))
    shelf.written = place + size
    at = shelf.start + place % shelf.room
    branch(model, state, stored[at : at + size])
    return place


@kernel
def holds(shelf: Shelf, place: int) -> bool:
    return place != NONE and shelf.written - place <= shelf.room


@kernel
def fetch(model: Model, stored: Bytes, shelf: Shelf, place: int, target: Bytes) -> None:
    branch(model, stored[shelf.start + place % shelf.room :], target)
