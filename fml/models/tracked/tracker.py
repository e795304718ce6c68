"""Follow the objects of one episode from grid to grid."""

import copy
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np

from fml.models.tracked.matching import displacement, match
from fml.models.tracked.offsets import Offsets
from fml.models.tracked.schema import Direction, Layer, TrackedType, Tracking
from fml_engine.contract.board import OBJECT, Objects

_STILL: Direction = 0, 0
_MOST_STUCK = 6  # ticks for which an action may go on being played
_MOST_MATCHED = 200  # objects of a type; of more, those whose cells stay taken count as unmoved


class Track(NamedTuple):
    id: int
    layer: int
    heading: Direction
    last_move: tuple[int, int] = _STILL
    offset: tuple[int, int] = _STILL  # from its cell, in pixels
    marker: int = -1  # the layer that was last behind it


class Event(NamedTuple):
    """What a tick did to one object. A birth has no `old` cell, and a removal no `new` one."""

    type: int
    old: int | None
    new: int | None
    before: Track | None
    after: Track | None


class Tracker:
    """`tracks` has each type's objects by cell. Cells are numbered row by row.

    A symbol or a channel that the `tracking` lacks becomes a further type, which does not move.
    """

    def __init__(
        self, tracking: Tracking, grid: np.ndarray, offsets: Offsets | None = None
    ) -> None:
        self.tracking, self.shape, self.played = tracking, (len(grid), grid.shape[1]), 0
        self.layers, self.types = list(tracking.layers), list(tracking.types)
        self.tracks: list[dict[int, Track]] = [{} for _ in self.types]
        self._cells = np.full(grid.size, tracking.background)
        self._shown: dict[int, frozenset[int]] = {}  # the layers of each number so far
        self._hidden: dict[int, int] = {}  # a layer, by cell
        self._shifted = set[tuple[int, int]]()  # types and cells
        self._hosts = sorted({it.type for it in self.layers if it.markers})
        self._marked = {it.marked: at for at, it in enumerate(self.types) if it.marked}
        self._next_id, self._pressed = 0, tuple[int, ...]()  # the latest first
        self.first_events = [*self._add_places(), *self.step(grid, 0, offsets)]

    def copy(self) -> Self:
        twin = copy.copy(self)
        for name in ("layers", "types", "_shown", "_hidden"):
            setattr(twin, name, copy.copy(getattr(self, name)))
        twin.tracks = list(map(dict, self.tracks))
        return twin

    def step(self, grid: np.ndarray, pressed: int, offsets: Offsets | None = None) -> list[Event]:
        """Move on to the next grid. `played` is then the action that seems to have taken effect."""
        cells, events = grid.ravel(), list[Event]()
        left, entered = defaultdict[int, set[int]](set), defaultdict[int, dict[int, int]](dict)
        changed = np.flatnonzero(cells != self._cells)
        for cell, *numbers in zip(
            changed.tolist(), self._cells[changed].tolist(), cells[changed].tolist(), strict=True
        ):
            old, new = map(
                self._one_a_type, self._with_hidden(cell, *map(self._layers_of, numbers))
            )
            for number, _ in old - new:
                left[number].add(cell)
            for number, layer in new - old:
                entered[number][cell] = layer
        self._cells = cells
        for number in sorted(left.keys() | entered.keys()):
            events += self._follow(number, left[number], entered[number])
        if offsets or self._shifted:
            events = self._shift(events, offsets or {})
        if self._hosts:
            events = self._mark(events)
        self.played = self._effective(pressed, events)
        self._pressed = pressed, *self._pressed[: _MOST_STUCK - 1]
        return events + self._face_the_action(events)

    @property
    def objects(self) -> Objects:
        rows = [
            self.row(number, *it) for number, own in enumerate(self.tracks) for it in own.items()
        ]
        return np.array(sorted(rows), OBJECT)

    def row(self, number: int, cell: int, track: Track) -> tuple[int | bool, ...]:
        """Return an object as a row of `OBJECT`."""
        (y, x), (dx, dy), block = divmod(cell, self.shape[1]), track.offset, self.tracking.block
        number = self._marked.get((number, track.marker), number)
        return track.id, number, x * block + dx, y * block + dy, block, block, *track.heading, False

    def _add_places(self) -> Iterator[Event]:
        for number, info in enumerate(self.types):
            for row, column in info.places:
                if 0 <= row < self.shape[0] and 0 <= column < self.shape[1]:
                    cell, track = row * self.shape[1] + column, Track(self._next_id, -1, _STILL)
                    self.tracks[number][cell], self._next_id = track, self._next_id + 1
                    yield Event(number, None, cell, None, track)

    def _layers_of(self, number: int) -> frozenset[int]:
        if number not in self._shown:
            self._add_unseen(number)
            layers = ((at, it) for at, it in enumerate(self.layers) if not it.is_marker)
            shown = (at for at, it in layers if number & it.mask == it.value)
            self._shown[number] = frozenset(shown)
        return self._shown[number]

    def _one_a_type(self, layers: frozenset[int]) -> set[tuple[int, int]]:
        """Return types and their layers. A cell holds one object of a type, whatever it shows."""
        return set({self.layers[it].type: it for it in sorted(layers)}.items())

    def _add_unseen(self, number: int) -> None:
        space, rest = self.tracking.space, number
        for layer in self.layers:
            rest &= ~layer.value if number & layer.mask == layer.value else -1
        if space.channels:
            parts = [(name, 1 << at) for at, name in enumerate(space.channels) if rest >> at & 1]
            taken = {it.name for it in self.types}
            new = [Layer(name + " alone" * (name in taken), bit, bit) for name, bit in parts]
        else:
            is_known = number == self.tracking.background or any(
                it.value == number for it in self.layers
            )
            new = [] if is_known else [Layer(space.symbol(number), -1, number)]
        for layer in new:
            layer.type = len(self.types)
            self.layers.append(layer)
            self.types.append(TrackedType(layer.name))
            self.tracks.append({})

    def _with_hidden(
        self, cell: int, old: frozenset[int], new: frozenset[int]
    ) -> tuple[frozenset[int], frozenset[int]]:
        """Add what a symbol hides to the layers that a cell showed and now shows."""
        under = self._hidden.pop(cell, None)
        old = old if under is None else old | {under}
        for hidden in old.intersection(it for layer in new for it in self.layers[layer].hides):
            self._hidden[cell] = hidden
            return old, new | {hidden}
        return old, new

    def _follow(self, number: int, left: set[int], entered: dict[int, int]) -> list[Event]:
        """Match one type's objects, given the cells that it has left and those with a new layer."""
        info, tracks, events = self.types[number], self.tracks[number], []
        is_matched = info.moves and bool(entered) and 0 < len(tracks) <= _MOST_MATCHED
        old = {it: tracks.pop(it) for it in sorted(tracks if is_matched else left)}
        new = {cell: it.layer for cell, it in old.items() if cell not in left} | entered
        pairs = {cell: cell for cell in old if cell in new}
        if info.moves and old and new:
            moves = [it.last_move if any(it.last_move) else info.way for it in old.values()]
            pairs = match(list(old), moves, sorted(new), self.shape, info)
        for cell, before in old.items():
            if (target := pairs.get(cell)) is None:
                events.append(Event(number, cell, None, before, None))
                continue
            move, layer = displacement(cell, target, self.shape), new.pop(target)
            heading = self.layers[layer].heading if info.heading == "layer" else before.heading
            if info.heading == "move" and 0 < max(map(abs, move)) <= 2:
                way = (move[0] > 0) - (move[0] < 0), (move[1] > 0) - (move[1] < 0)
                heading = info.heading_after(heading, way)
            last_move = move if any(move) else before.last_move
            tracks[target] = before._replace(layer=layer, heading=heading, last_move=last_move)
            if target != cell or heading != before.heading:
                events.append(Event(number, cell, target, before, tracks[target]))
        for cell, layer in sorted(new.items()):
            tracks[cell] = Track(self._next_id, layer, self.layers[layer].heading)
            self._next_id += 1
            events.append(Event(number, None, cell, None, tracks[cell]))
        return events

    def _shift(self, events: list[Event], offsets: Offsets) -> list[Event]:
        """Give the tracks their new offsets, and return the events with those."""
        wanted = {
            (self.layers[layer].type, cell): offset
            for (cell, bit), offset in offsets.items()
            for layer in self._layers_of(int(self._cells[cell]))
            if self.layers[layer].value & bit
        }
        by_place = {(it.type, it.new): it for it in events if it.new is not None}
        for number, cell in sorted(wanted.keys() | self._shifted | by_place.keys()):
            track, offset = self.tracks[number].get(cell), wanted.get((number, cell), _STILL)
            if track and track.offset != offset:
                event = by_place.get((number, cell), Event(number, cell, cell, track, track))
                heading = track.heading
                if self.types[number].heading == "move" and event.old == cell:
                    way = np.sign(np.subtract(offset, track.offset)).tolist()
                    heading = way[0], way[1]
                self.tracks[number][cell] = track._replace(offset=offset, heading=heading)
                by_place[number, cell] = event._replace(after=self.tracks[number][cell])
        self._shifted = set(wanted)
        return [*(it for it in events if it.new is None), *by_place.values()]

    def _mark(self, events: list[Event]) -> list[Event]:
        """Turn each host away from its marker. With another marker, it is another object."""
        by_place = {(it.type, it.new): it for it in events if it.new is not None}
        removals = [it for it in events if it.new is None]
        for number in self._hosts:
            for cell, track in self.tracks[number].items():
                (marker, way), heading = self._marker_of(cell, track), track.heading
                if (number, cell) in by_place or not (self.types[number].bounces and any(way)):
                    heading = self.types[number].heading_after(heading, way)
                if (marker, heading) == (track.marker, track.heading):
                    continue
                event = by_place.get((number, cell), Event(number, cell, cell, track, track))
                after = track._replace(marker=marker, heading=heading)
                if event.before and marker != track.marker and (number, marker) in self._marked:
                    removals.append(event._replace(new=None, after=None))
                    event = event._replace(old=None, before=None)
                    after, self._next_id = after._replace(id=self._next_id), self._next_id + 1
                self.tracks[number][cell] = after
                by_place[number, cell] = event._replace(after=after)
        return [*removals, *by_place.values()]

    @property
    def trails(self) -> dict[int, Direction]:
        """The direction from its marker to each host that bounces, by its id."""
        bouncing = (it for it in self._hosts if self.types[it].bounces)
        tracks = (pair for it in bouncing for pair in self.tracks[it].items())
        return {track.id: self._marker_of(cell, track)[1] for cell, track in tracks}

    def _marker_of(self, cell: int, track: Track) -> tuple[int, Direction]:
        """Look first where it came from. Without a marker, it keeps what it had."""
        layer, (rows, columns) = self.layers[track.layer], self.shape
        row, column = divmod(cell, columns)
        for dx, dy in (*sorted(layer.ways, key=lambda it: it != track.last_move), _STILL):
            number = int(self._cells[(row - dy) % rows * columns + (column - dx) % columns])
            for marker in layer.markers:
                if number & self.layers[marker].mask == self.layers[marker].value:
                    return marker, (dx, dy)
        return track.marker, track.heading

    def _effective(self, pressed: int, events: list[Event]) -> int:
        """Return an earlier action in place of the pressed one, if the avatar's move shows that."""
        tracking, last = self.tracking, self.played
        if not tracking.stickiness:
            return pressed
        own = (it for it in events if self.types[it.type].category == "avatar")
        moves = (it.after.last_move for it in own if it.before and it.after and it.old != it.new)
        if any(moved := next(moves, _STILL)):
            fitting = (it for it in (last, *self._pressed) if tracking.direction_of(it) == moved)
            return next(fitting, pressed)
        is_ignored = any(tracking.direction_of(pressed)) and not any(tracking.direction_of(last))
        is_new = pressed not in self._pressed[:1]
        return last if is_ignored and tracking.obeys_at_once and is_new else pressed

    def _face_the_action(self, events: list[Event]) -> list[Event]:
        """Turn an avatar whose heading is hidden the way pressed. Its earlier event is dropped."""
        heading, turned = self.tracking.direction_of(self.played), []
        for number, info in enumerate(self.types):
            for cell, track in self.tracks[number].items() if info.heading == "action" else ():
                if any(heading) and track.heading != heading:
                    after = self.tracks[number][cell] = track._replace(heading=heading)
                    own = next((it for it in events if it.after == track), None)
                    if own:
                        events.remove(own)
                    turned.append(
                        (own or Event(number, cell, cell, track, after))._replace(after=after)
                    )
        return turned
