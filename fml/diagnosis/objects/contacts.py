"""Which objects touch in a step, as far as observations show.

A blocked or removed object never overlaps what it met, so the place that it was going to counts.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fml_engine.contract.board import Objects
from fml_engine.contract.observation import Observation

Boxes = NDArray[np.int64]  # [..., 4]: left, top, right and bottom
Mask = NDArray[np.bool_]

_DIRECTIONS = {"UP": (0, -1), "LEFT": (-1, 0), "DOWN": (0, 1), "RIGHT": (1, 0)}
_MOVERS = ("npc", "from_avatar", "movable")


class Paths(NamedTuple):
    """Where the objects of a step were. Those that it gave birth to come last."""

    objects: Objects
    boxes: Boxes  # [objects, 3, 4]: before, after, and one cell on the way that it was going
    gone: Mask
    is_avatar: Mask

    def touching(self, rows: Mask, others: Mask) -> Mask:
        """Mark those of `others` that touch one of `rows`."""
        ours, theirs = self.boxes[rows], self.boxes[others]
        touch = np.zeros(len(others), bool)
        touch[others] = overlap(theirs[:, :2], ours) | overlap(theirs[:, 2:], ours[:, :2])
        return touch


def paths_of(before: Observation, after: Observation) -> Paths:
    """Both observations must number their types alike."""
    old, new, size = before.objects, after.objects, before.block_size
    objects = np.concatenate([old, new[~np.isin(new["id"], old["id"])]], dtype=old.dtype)
    gone = ~np.isin(objects["id"], new["id"])
    start = boxes_of(objects)
    end = start.copy()
    end[~gone] = boxes_of(new)[np.searchsorted(new["id"], objects["id"][~gone])]
    is_avatar, is_mover = (of_category(before, objects, *it) for it in (["avatar"], _MOVERS))
    pressed = np.array(_DIRECTIONS.get(after.last_action, (0, 0)))
    ways = np.rint(np.column_stack([objects["ox"], objects["oy"]]).clip(-1, 1)) * is_mover[:, None]
    ahead = start[is_avatar] + size * np.tile(pressed, 2)
    is_pushed = of_category(before, objects, "movable") & overlap(start[:, None], ahead)
    ways[is_avatar | is_pushed] = pressed
    going = start + size * np.tile(ways, 2).astype(int)
    has_moved = (start != end).any(axis=1, keepdims=True)
    boxes = np.stack([start, end, np.where(has_moved, end, going)], axis=1)
    return Paths(objects, boxes, gone, is_avatar)


def boxes_of(objects: Objects) -> Boxes:
    x, y = objects["x"], objects["y"]
    return np.column_stack([x, y, x + objects["w"], y + objects["h"]]).astype(np.int64)


def of_category(seen: Observation, objects: Objects, *categories: str) -> Mask:
    return np.array([it in categories for it in seen.categories], bool).take(objects["type"])


def overlap(groups: Boxes, others: Boxes) -> Mask:
    """Mark the groups [groups, boxes, 4] in which a box overlaps one of `others`."""
    ours, theirs = groups[:, :, None], others.reshape(-1, 4)
    meets = (ours[..., :2] < theirs[:, 2:]) & (theirs[:, :2] < ours[..., 2:])
    return np.asarray(np.any(meets.all(axis=3), axis=(1, 2)))
