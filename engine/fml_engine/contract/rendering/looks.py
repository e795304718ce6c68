"""Give each type a shape and a colour, from boards alone."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, count

import msgspec

from fml_engine.contract.board import Board, categories_of

_SHAPES = ("floor", "static", "portal", "resource", "movable", "npc", "from_avatar", "avatar")
"""From the bottom up. Besides the floor, they are the categories."""
_FLOOR_COVER = 0.08  # the least share of a level's cells

# Scenery is muted, so that what moves stands out. Red is left out, since it marks differences.
_MUTED = ("#c4ab82", "#74a9cf", "#8db580", "#a893c4", "#d9c55f", "#5f9e98", "#c9959f", "#8c7360")
_VIVID = ("#f0a010", "#0fa37a", "#8d4fdb", "#1aaede", "#e2661a", "#e06fc0", "#78a812", "#7a4a22")
COMMONEST = {"floor": "#aeb4a6", "static": "#566173", "avatar": "#2160e0"}
"""The colours kept for the commonest type of a shape."""
_GOLDEN_ANGLE = 137.508


class Look(msgspec.Struct, frozen=True):
    name: str
    shape: str
    colour: str


Looks = dict[str, Look]
"""By name, in drawing order."""


def looks_of(board: Board) -> Looks:
    """Return looks for all types of a board, those without a sprite included."""
    return choose_looks([board], categories_of(board))


def choose_looks(samples: Sequence[Board], categories: Mapping[str, str]) -> Looks:
    """Return looks for the types in `categories`. `samples` show which are floors or common."""
    spare = _spare_colours()
    muted, vivid = chain(_MUTED, spare), chain(_VIVID, spare)
    colours = {
        name: next(muted if categories[name] == "static" else vivid)
        for name in sorted(categories, key=lambda name: (categories[name] == "avatar", name))
    }
    shapes, numbers = dict(categories), Counter[str]()
    for board in samples:
        numbers.update(board.type_names[kind] for kind in board.objects["type"].tolist())
        shapes |= dict.fromkeys(_floors(board), "floor")
    names = sorted(shapes, key=lambda name: (_SHAPES.index(shapes[name]), -numbers[name], name))
    reserved = dict(COMMONEST)
    return {
        name: Look(name, shapes[name], reserved.pop(shapes[name], colours[name])) for name in names
    }


def in_drawing_order(board: Board, looks: Looks) -> list[tuple[Look, tuple[float, ...]]]:
    """Return each sprite's look, with its x, y, w, h, ox and oy."""
    ranks = {name: rank for rank, name in enumerate(looks)}
    rows = board.objects[["type", "x", "y", "w", "h", "ox", "oy"]].tolist()
    rows.sort(key=lambda row: ranks[board.type_names[row[0]]])
    return [(looks[board.type_names[row[0]]], row[1:]) for row in rows]


def _floors(board: Board) -> list[str]:
    """Name the static types that cover much of the level and have something standing on them."""
    placed = board.objects[["type", "x", "y"]].tolist()
    occupied = {(x, y) for kind, x, y in placed if board.categories[kind] != "static"}
    trodden = {kind for kind, x, y in placed if (x, y) in occupied}
    least = _FLOOR_COVER * board.width * board.height / board.block_size**2
    return [
        board.type_names[kind]
        for kind, number in Counter(kind for kind, _, _ in placed).items()
        if board.categories[kind] == "static" and kind in trodden and number >= least
    ]


def _spare_colours() -> Iterator[str]:
    for index in count():
        yield f"hsl({25 + index * _GOLDEN_ANGLE % 290:.1f}, 55%, {36 + index % 3 * 14}%)"
