"""A level file: which sprites stand where."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from fml_engine.vgdl.description import Description
from fml_engine.vgdl.kernels import limits
from fml_engine.vgdl.problems import Place, recovering
from fml_engine.vgdl.py_vgdl import DIALECT
from fml_engine.vgdl.sprite_set import SpriteType
from fml_engine.vgdl.values import choose

_SCREEN_PIXELS = 800


class Placement(NamedTuple):
    id: int
    type: int
    column: int
    row: int


_NO_PLAYER = Placement(-1, -1, -1, -1)  # lets checking read on


@dataclass
class Layout:
    columns: int
    rows: int
    block: int
    placements: list[Placement]  # in ascending id
    next_id: int
    player: Placement
    obstacles: set[int]  # cells that path-finding avoids
    log_entries: int  # entries that it leaves in the reference's log


def parse_layout(game: Description, path: Path, lines: list[str]) -> Layout:
    top = Place(path, 1)
    columns, rows = len(lines[0]), len(lines)
    _check_shape(path, lines, limits.MAX_ROUTE_SIDE if game.settings["obs"] else limits.MAX_SIDE)
    unmapped = _count_unmapped(game, path, lines)
    placements = list(_place_sprites(game, path, lines))
    next_id, types = len(placements), game.sprites.types

    avatars = [placement for placement in placements if types[placement.type].is_avatar]
    if not avatars:
        top.refuse("the level has no avatar; place one, by default with the letter A")
    player, *extras = avatars or [_NO_PLAYER]
    if avatars and player.type not in game.sprites.order[1:]:
        types[player.type].place.refuse(
            f"GVGAI gives no player a {types[player.type].name}; "
            "place a type without children, and define another type above it"
        )
    if extras:
        Place(path, extras[0].row + 1).warn("only the first avatar is kept; delete the others")
        placements = [p for p in placements if p == player or not types[p.type].is_avatar]

    obstacles = {
        p.row * columns + p.column
        for p in placements
        if p.type in game.settings["obs"] and not types[p.type].values["hidden"]
    }
    if game.settings["obs"] and columns * rows - len(obstacles) > limits.MAX_ROUTE_CELLS:
        top.refuse(
            f"too large for path-finding; leave at most {limits.MAX_ROUTE_CELLS:,} cells free"
        )
    log_entries = game.log_entries + unmapped + bool(extras)
    if log_entries > limits.MAX_LOG_ENTRIES:
        (_dotted_row(game, path, lines) or top).refuse(
            f"with {log_entries} unknown characters and parameters, GVGAI would end the game "
            "at once; correct those that the warnings name"
        )
    block = game.settings["square_size"]
    if block == -1:
        block = max(2, _SCREEN_PIXELS // max(columns, rows))
    return Layout(columns, rows, block, placements, next_id, player, obstacles, log_entries)


def _check_shape(path: Path, lines: list[str], longest: int) -> None:
    columns = len(lines[0])
    if not lines[0]:
        raise Place(path, 1).error("the first row sets the width but is empty; start with a row")
    if ends_empty := not lines[-1].strip() and len(lines[-1]) < columns:
        message = (
            "the empty last line counts as a row, as in GVGAI; delete it, or fill it with spaces"
        )
        Place(path, len(lines)).warn(message)
    if max(columns, len(lines)) > longest:
        raise Place(path, 1).error(
            f"the level is {columns} by {len(lines)} cells; use at most {longest} each way"
        )
    if all(line.endswith(" ") for line in lines):
        Place(path, 1).warn("every row ends in a space, which widens the level; delete them")
    rows = lines[:-1] if ends_empty else lines
    if uneven := [number for number, line in enumerate(rows, start=1) if len(line) != columns]:
        cells, others = len(lines[uneven[0] - 1]), ", ".join(map(str, uneven[1:]))
        fate = "cut" if cells > columns else "padded"
        Place(path, uneven[0]).warn(
            f"this row has {cells} cells and is {fate} to the first row's {columns}; "
            f"make all rows equally long{others and f' (see also line {others})'}"
        )


def _count_unmapped(game: Description, path: Path, lines: list[str]) -> int:
    found: dict[str, list[int]] = {}
    for number, line in enumerate(lines, start=1):
        for character in line[: len(lines[0])]:
            if character != " " and character not in game.legend:
                found.setdefault(character, []).append(number)
    for character, numbers in list(found.items())[: limits.MAX_LOG_ENTRIES + 1]:
        dotted = _dotted_row(game, path, lines) if character == "." else None
        (dotted or Place(path, numbers[0])).warn(
            f"{character!r} places nothing; add it to the LevelMapping, or use a space"
        )
    return sum(map(len, found.values()))


def _dotted_row(game: Description, path: Path, lines: list[str]) -> Place | None:
    """Return the first row with a dot, if unmapped dots stand for all the empty cells."""
    cells = "".join(map(str.rstrip, lines))
    if "." in game.legend or " " in cells or cells.count(".") < 2:
        return None
    number, row = next(it for it in enumerate(lines, start=1) if "." in it[1])
    way_out = f"GVGAI writes spaces, as in `{row.replace('.', ' ')}`, or maps `. > floor`"
    return Place(path, number, f"an unmapped dot for an empty cell {DIALECT}; {way_out}")


def _place_sprites(game: Description, path: Path, lines: list[str]) -> Iterator[Placement]:
    types = game.sprites.types
    singletons = [(stype.number, set(stype.family)) for stype in types if stype.singleton]
    used = dict.fromkeys(character for line in lines for character in line[: len(lines[0])])
    placed = {character: _types_for(game, character) for character in used}
    taken: set[int] = set()
    count = attempts = 0
    for row, line in enumerate(lines):
        for column, character in enumerate(line[: len(lines[0])]):
            for stype in placed[character]:
                attempts += 1
                if attempts > limits.MAX_POPULATION:
                    way_out = f"place at most {limits.MAX_POPULATION:,}, floors included"
                    raise Place(path, row + 1).error(f"too many sprites; {way_out}")
                if taken.isdisjoint(stype.chain):
                    taken.update(number for number, family in singletons if stype.number in family)
                    yield Placement(count, stype.number, column, row)
                    count += 1


def _types_for(game: Description, character: str) -> list[SpriteType]:
    types = []
    if character in game.legend:
        place, names = game.legend[character]
        numbers = game.sprites.numbers
        for name in names:
            with recovering():
                types.append(game.sprites.types[numbers[choose(place, "sprite", name, numbers)]])
                game.sprites.require(types[-1])
    return types
