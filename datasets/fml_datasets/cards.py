"""A card game's table of cards, and its replays."""

import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, NamedTuple, TypeVar

import msgspec
import numpy as np
from numpy.typing import NDArray

from fml_datasets.column_names import fold
from fml_datasets.logs.cells import Reader
from fml_datasets.logs.delimited import read_csv
from fml_engine.contract.errors import InputError, suggest

MAX_CARDS = 20_000
MAX_REPLAY_BYTES = 2**28
REPLAY_VERSION = 1
NEUTRAL = "NEUTRAL"
_COLUMNS = "id", "classes", "max_copies"
_MOST = 1_000  # turns of a player, cards of a turn, and copies or mana of a card
_BOUNDED = msgspec.Meta(max_length=_MOST)

T = TypeVar("T")
Turns = list[list[int]]
"""The cards that one player played in each of their turns, as indices into the table."""


@dataclass(frozen=True)
class CardTable:
    """Every field has an entry for each card, in the order of the ids."""

    ids: list[str]
    names: list[str]
    classes: list[set[str]]
    costs: NDArray[np.int64]  # [cards], in mana
    limits: NDArray[np.int64]  # [cards]: the most copies in a deck; 0 if only play creates it

    @cached_property
    def places(self) -> dict[str, int]:
        return {card: place for place, card in enumerate(self.ids)}

    @cached_property
    def heroes(self) -> list[str]:
        return sorted(set[str]().union(*self.classes) - {NEUTRAL})

    def require_hero(self, name: str, place: str) -> str:
        """Return a class as the table spells it. A table of only neutral cards takes any."""
        if self.heroes and name.upper() not in self.heroes:
            raise InputError(f"{place}: no card is of class {name!r}; {suggest(name, self.heroes)}")
        return name.upper()

    def limits_of(self, hero: str) -> NDArray[np.int64]:
        """Return `[cards]`: the copies of each card that a deck of one class may hold."""
        allowed = [hero in classes or NEUTRAL in classes for classes in self.classes]
        return np.where(allowed, self.limits, 0)

    def deck_cards(self, turns: Iterable[Iterable[str]]) -> Turns:
        """Leave out unknown cards and those that no deck holds; a turn may become empty."""
        known = ([self.places[card] for card in turn if card in self.places] for turn in turns)
        return [[card for card in turn if self.limits[card]] for turn in known]


class _Player(msgspec.Struct):
    hero: str = msgspec.field(name="class")
    turns: Annotated[list[Annotated[list[str], _BOUNDED]], _BOUNDED]


class _Replay(msgspec.Struct):
    players: Annotated[list[_Player], msgspec.Meta(min_length=1)]
    split: str = "train"
    version: int = REPLAY_VERSION


class Side(NamedTuple):
    """What one player played in one game."""

    game: int
    split: str
    hero: str
    turns: Turns


class Columns:
    """The cells of a CSV table of cards, by column name and in the order of the file."""

    def __init__(self, path: Path, required: Sequence[str]) -> None:
        if not path.is_file():
            raise InputError(f"{path}: no such file; give a CSV table of cards")
        sheet = read_csv(path, lambda name: fold(name) in _COLUMNS)
        self.places = {fold(name): index for index, name in enumerate(sheet.header)}
        if lacking := [name for name in required if name not in self.places]:
            raise InputError(f"{path}: no column {lacking[0]!r}; give {', '.join(required)}")
        self._reader = Reader(sheet)
        if not 0 < len(self._reader.rows) <= MAX_CARDS:
            raise InputError(f"{path}: {len(self._reader.rows):,} cards; give 1 to {MAX_CARDS:,}")

    def refuse(self, row: Any, name: str, way_out: str) -> InputError:
        return self._reader.refuse(row, self.places[name], way_out)

    def texts(self, name: str) -> list[str]:
        cells = self._reader.texts(self.places[name])
        if "" in cells and name in _COLUMNS:
            raise self.refuse(cells.index(""), name, "; fill it in")
        return cells

    def counts(self, name: str, missing: float, most: int = _MOST) -> NDArray[np.int64]:
        values = np.nan_to_num(self._reader.numbers(self.places[name]), nan=missing)
        if (wrong := (values != np.rint(values)) | (values < 0) | (values > most)).any():
            raise self.refuse(wrong.argmax(), name, f"; write 0 to {most:,}")
        return values.astype(np.int64)


def read_cards(path: Path) -> CardTable:
    columns = Columns(path, _COLUMNS)
    texts, counts, places = columns.texts, columns.counts, columns.places
    ids, first = texts("id"), dict[str, int]()
    for row, card in enumerate(ids):
        if first.setdefault(card, row) != row:
            raise columns.refuse(row, "id", " again; give each card one row")
    order, limits = np.argsort(ids), counts("max_copies", -1)
    names, classes = texts("name") if "name" in places else ids, texts("classes")
    return CardTable(
        [ids[row] for row in order],
        [names[row] or ids[row] for row in order],
        [{it.strip().upper() for it in classes[row].split("|")} for row in order],
        (counts("cost", 0) if "cost" in places else np.zeros_like(limits))[order],
        limits[order],
    )


def read_replays(path: Path, table: CardTable) -> list[Side]:
    """Return each player's side of each replay in a JSON Lines file."""
    sides, unknown = [], set[str]()
    for number, replay in json_lines(path, _Replay):
        if replay.version != REPLAY_VERSION:
            way_out = f"this fml reads {REPLAY_VERSION}; upgrade fml"
            raise InputError(f"{path}:{number}: replay format {replay.version}, but {way_out}")
        if (split := replay.split.lower()) not in ("train", "test"):
            raise InputError(f"{path}:{number}: split is {replay.split!r}; write train or test")
        for player in replay.players:
            hero = table.require_hero(player.hero, f"{path}:{number}")
            turns = [[card.strip() for card in turn] for turn in player.turns]
            unknown.update(it for turn in turns for it in turn if it not in table.places)
            sides.append(Side(number, split, hero, table.deck_cards(turns)))
    if not any(any(side.turns) for side in sides):
        raise InputError(f"{path}: no play of a deck card; give replays that use the table's ids")
    if unknown:
        lacking = f"the table lacks {len(unknown):,} of its cards, such as {min(unknown)!r}"
        warnings.warn(f"{path}: {lacking}; they are left out", stacklevel=2)
    if unplayed := set(table.heroes) - {side.hero for side in sides}:
        listed = ", ".join(map(repr, sorted(unplayed)))
        warnings.warn(f"{path}: nobody plays the table's classes {listed:.200}", stacklevel=2)
    return sides


def of_split(sides: Sequence[Side], split: str, path: Path) -> list[Side]:
    if not (chosen := [side for side in sides if side.split == split]):
        raise InputError(f'{path}: no replay has "split": "{split}"; mark some')
    return chosen


def json_lines(path: Path, struct: type[T]) -> Iterator[tuple[int, T]]:
    """Yield the number and the decoded content of each line that is not blank."""
    if not path.is_file() or path.stat().st_size > MAX_REPLAY_BYTES:
        raise InputError(
            f"{path}: no file of up to {MAX_REPLAY_BYTES:,} bytes; give one in JSON Lines"
        )
    try:
        lines = path.read_text(encoding="utf-8-sig").split("\n")
    except UnicodeDecodeError:
        raise InputError(f"{path}: not UTF-8 text; save it as UTF-8") from None
    for number, line in enumerate(lines, 1):
        try:
            if line.strip():
                yield number, msgspec.json.decode(line, type=struct)
        except (msgspec.DecodeError, RecursionError) as error:
            raise InputError(f"{path}:{number}: {error}; mend or delete the line") from None
