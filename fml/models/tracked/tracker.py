"""Follow the objects of one episode from grid to grid, and draw objects as a grid again."""

import copy
from collections import defaultdict
from typing import NamedTuple, Self

import numpy as np

from fml.models.tracked.matching import displacement, match
from fml.models.tracked.schema import BLOCK, Direction, Layer, TrackedType, Tracking
from fml_engine.contract.board import OBJECT, Objects

_STILL: Direction = 0, 0
_MOST_MATCHED = 200  # objects of a type; of more, those whose cells stay taken count as unmoved


class Track(NamedTuple):
    id: int
    layer: int
    heading: Direction
    last_move: tuple[int, int] = _STILL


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

    def __init__(self, tracking: Tracking, grid: np.ndarray) -> None:
        self.tracking, self.shape, self.played = tracking, (len(grid), grid.shape[1]), 0
        self.layers, self.types = list(tracking.layers), list(tracking.types)
        self.tracks: list[dict[int, Track]] = [{} for _ in self.types]
        self._cells = np.full(grid.size, tracking.background)
        self._shown: dict[int, frozenset[int]] = {}  # the layers of each number so far
        self._hidden: dict[int, int] = {}  # a layer, by cell
        self._next_id, self._pressed = 0, -1
        self.first_events = self.step(grid, 0)

    def copy(self) -> Self:
        twin = copy.copy(self)
        for name in ("layers", "types", "_shown", "_hidden"):
            setattr(twin, name, copy.copy(getattr(self, name)))
        twin.tracks = list(map(dict, self.tracks))
        return twin

    def step(self, grid: np.ndarray, pressed: int) -> list[Event]:
        """Move on to the next grid. `played` is then the action that seems to have taken effect."""
        cells, events = grid.ravel(), list[Event]()
        left, entered = defaultdict[int, set[int]](set), defaultdict[int, dict[int, int]](dict)
        changed = np.flatnonzero(cells != self._cells)
        for cell, *numbers in zip(
            changed.tolist(), self._cells[changed].tolist(), cells[changed].tolist(), strict=True
        ):
            old, new = self._with_hidden(cell, *map(self._layers_of, numbers))
            for layer in old - new:
                left[self.layers[layer].type].add(cell)
            for layer in new - old:
                entered[self.layers[layer].type][cell] = layer
        self._cells = cells
        for number in sorted(left.keys() | entered.keys()):
            events += self._follow(number, left[number], entered[number])
        self.played, self._pressed = self._effective(pressed, events), pressed
        return events + self._face_the_action(events)

    @property
    def objects(self) -> Objects:
        rows = [
            self.row(number, *it) for number, own in enumerate(self.tracks) for it in own.items()
        ]
        return np.array(sorted(rows), OBJECT)

    def row(self, number: int, cell: int, track: Track) -> tuple[int | bool, ...]:
        """Return an object as a row of `OBJECT`."""
        y, x = divmod(cell, self.shape[1])
        return track.id, number, x * BLOCK, y * BLOCK, BLOCK, BLOCK, *track.heading, False

    def draw(self, objects: Objects, names: tuple[str, ...]) -> np.ndarray:
        """Return the grid of some objects, whose types are numbered as in `names`."""
        grid, (rows, columns) = np.full(self.shape, self.tracking.background, np.int32), self.shape
        y, x = ((objects[it] + BLOCK // 2) // BLOCK for it in "yx")
        inside, numbers = (
            (y >= 0) & (y < rows) & (x >= 0) & (x < columns),
            {it: at for at, it in enumerate(names)},
        )
        depths = [(it.moves, it.category == "avatar") for it in self.types]
        for layer in sorted(self.layers, key=lambda it: depths[it.type]):
            own = inside & (objects["type"] == numbers.get(self.types[layer.type].name, -1))
            is_first = layer is next(it for it in self.layers if it.type == layer.type)
            if not is_first:  # which stands in for any heading that has no layer
                own &= (
                    np.hypot(objects["ox"] - layer.heading[0], objects["oy"] - layer.heading[1])
                    < 0.5
                )
            grid[y[own], x[own]] = grid[y[own], x[own]] & ~layer.mask | layer.value
        return grid

    def _layers_of(self, number: int) -> frozenset[int]:
        if number not in self._shown:
            self._add_unseen(number)
            shown = (at for at, it in enumerate(self.layers) if number & it.mask == it.value)
            self._shown[number] = frozenset(shown)
        return self._shown[number]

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
            moves = [it.last_move for it in old.values()]
            pairs = match(list(old), moves, sorted(new), self.shape, info)
        for cell, before in old.items():
            if (target := pairs.get(cell)) is None:
                events.append(Event(number, cell, None, before, None))
                continue
            move, layer = displacement(cell, target, self.shape), new.pop(target)
            heading = self.layers[layer].heading if info.heading == "layer" else before.heading
            if info.heading == "move" and 0 < max(map(abs, move)) <= 2:
                heading = (move[0] > 0) - (move[0] < 0), (move[1] > 0) - (move[1] < 0)
            tracks[target] = Track(
                before.id, layer, heading, move if any(move) else before.last_move
            )
            if target != cell or heading != before.heading:
                events.append(Event(number, cell, target, before, tracks[target]))
        for cell, layer in sorted(new.items()):
            tracks[cell] = Track(self._next_id, layer, self.layers[layer].heading)
            self._next_id += 1
            events.append(Event(number, None, cell, None, tracks[cell]))
        return events

    def _effective(self, pressed: int, events: list[Event]) -> int:
        """Return the last action in place of the pressed one, if the avatar's move shows that."""
        tracking, last = self.tracking, self.played
        if not tracking.stickiness or pressed == last:
            return pressed
        moves = (it for it in events if self.types[it.type].category == "avatar")
        moved = next(
            (it.after.last_move for it in moves if it.before and it.after and it.old != it.new),
            _STILL,
        )
        if any(moved):
            return last if moved == tracking.direction_of(last) else pressed
        is_ignored = any(tracking.direction_of(pressed)) and not any(tracking.direction_of(last))
        return (
            last if is_ignored and tracking.obeys_at_once and pressed != self._pressed else pressed
        )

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
