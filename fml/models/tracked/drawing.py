"""Draw tracked objects as a grid again."""

import struct
from functools import reduce
from operator import or_

import numpy as np

from fml.models.objects.compiled.codes import MAX_SPRITES
from fml.models.objects.compiled.drawing.grid import LEGEND, LOOK, POSE, STROKE, TRAIL, draw
from fml.models.tracked.offsets import Offsets
from fml.models.tracked.tracker import Tracker
from fml_engine.contract.board import Objects
from fml_engine.contract.compiled.jit import Bytes

_STROKE = struct.Struct("6i")  # quicker than NumPy for the few that there are
assert _STROKE.size == STROKE.itemsize


class Painter:
    """Draws the states of one board. What moves lies over what does not, and the avatar on top."""

    def __init__(self, tracker: Tracker, names: list[str], scenery: Objects) -> None:
        """The types of the scenery and of the states' objects are numbered as in `names`."""
        tracking, layers, types = tracker.tracking, tracker.layers, tracker.types
        self._shape = tracker.shape
        self._kind = np.int32 if len(tracking.space.channels) < 32 else np.int64
        self._bits: list[list[int]] = []  # of the channels that each look sets
        head, looks = np.zeros(1, LEGEND), list[tuple[float, ...]]()
        head["first_looks"] = -1
        shown = (at for at, it in enumerate(types) if not it.places and it.name in names)
        for number in sorted(
            shown, key=lambda it: (types[it].moves, types[it].category == "avatar")
        ):
            head["first_looks"][0, names.index(types[number].name)] = len(looks)
            host, marker = types[number].marked or (number, None)
            first, *others = (it for it in layers if it.type == host)
            for layer in (*others, first):
                covered = reduce(or_, (layers[it].mask for it in layer.hides), layer.mask)
                markers = layer.markers if marker is None else [marker]
                behind = layers[markers[0]].value if len(markers) == 1 else 0
                flags = layer is first, types[number].wraps
                looks.append((covered, layer.value, behind, *layer.heading, *flags))
                bits = range(layer.value.bit_length() if layer.mask > 0 else 0)
                self._bits.append([1 << it for it in bits if layer.value >> it & 1])
        head["rows"], head["columns"] = tracker.shape
        head["block"], head["background"] = tracking.block, tracking.background
        head["look_count"] = len(looks)
        poses = np.array(scenery[list(POSE.names or ())].tolist(), POSE)
        parts = head, np.array(looks, LOOK), poses
        self.legend = np.concatenate([it.view(np.uint8) for it in parts])
        self._strokes_at = 8 * (tracker.shape[0] * tracker.shape[1] + len(looks))
        self.canvas_bytes = self._strokes_at + (len(scenery) + MAX_SPRITES + 1) * STROKE.itemsize

    def draw(self, state: Bytes, trails: Bytes) -> tuple[np.ndarray, Offsets]:
        """Return the grid of a state's buffer, and bring `trails` up to its tick."""
        canvas, (rows, columns) = np.empty(self.canvas_bytes, np.uint8), self._shape
        draw(self.legend, state, trails, canvas)
        offsets = Offsets()
        for look, _, cell, _, dx, dy in _STROKE.iter_unpack(canvas[self._strokes_at :].data):
            if look < 0:
                break
            if dx or dy:
                offsets |= {(cell, bit): (dx, dy) for bit in self._bits[look]}
        grid = canvas[: 8 * rows * columns].view(np.int64).reshape(rows, columns)
        return grid.astype(self._kind), offsets


def trails_of(tracker: Tracker, objects: Objects, tick: int) -> Bytes:
    """Return a `Trail` for each object that bounces, since its heading does not tell its marker."""
    ways = tracker.trails
    places = objects[["id", "x", "y"]].tolist() if ways else ()
    trails = [(it, tick, x, y, *ways[it]) for it, x, y in places if it in ways]
    return np.array(trails, TRAIL).view(np.uint8)
