"""List all that could explain each birth."""

from enum import IntEnum

import numpy as np
import pandas as pd

from fml.models.objects.compiled.codes import Anchor
from fml.models.objects.schema import WORLD
from fml.models.objects.tracks import Tracks
from fml_datasets.episode import join_objects

CAUSE = ["child", "kind", "parent", "anchor", "dx", "dy"]


class Kind(IntEnum):
    PLACE = 0
    BECOMES = 1
    BEARS = 2
    BEARS_NEARBY = 3  # a child that moved at once


def possible_causes(tracks: Tracks) -> pd.DataFrame:
    """Return a row for each birth and `CAUSE`, with the id, ox and oy of the nearest such parent.

    `birth` is a place in `tracks.births`, and `cause` numbers the causes, the likelier first.
    """
    births, near = tracks.births, _neighbours(tracks)
    block = tracks.at(near, "block")
    dx, dy = near["dx"].to_numpy(), near["dy"].to_numpy()
    ox, oy, earlier = (near[name].to_numpy() for name in ("ox", "oy", "earlier"))
    gone = earlier & np.isin(_keys(near), _keys(tracks.removals))
    elder = ~earlier & ~np.isin(_keys(near), _keys(births))
    movable = np.isin(tracks.categories, ("avatar", "movable", "npc"))
    movable[tracks.changes["type"].unique()] = True

    here = (dx == 0) & (dy == 0)
    beside = (elder | gone) & (np.maximum(abs(dx), abs(dy)) <= block)
    ahead = (abs(dx - ox * block) < 1) & (abs(dy - oy * block) < 1) & ((ox != 0) | (oy != 0))
    kinds, anchors, possible = zip(
        (Kind.BEARS, Anchor.OLD, earlier & here),
        (Kind.BECOMES, Anchor.NEW, gone & (here | movable[near["type"]])),
        (Kind.BEARS_NEARBY, Anchor.NEW, beside),
        (Kind.BEARS, Anchor.AHEAD, beside & ahead),
        (Kind.BEARS, Anchor.NEW, beside & (dx % block == 0) & (dy % block == 0)),
        strict=True,
    )
    rows, ways = np.nonzero(np.stack(possible, axis=1))
    at_offset = (ways == len(possible) - 1) / block[rows]
    found = near[["birth", "id", "ox", "oy"]].iloc[rows]
    found = found.assign(parent=near["type"].to_numpy()[rows], kind=np.array(kinds)[ways])
    found = found.assign(anchor=np.array(anchors)[ways])
    found = found.assign(dx=np.round(dx[rows] * at_offset), dy=np.round(dy[rows] * at_offset))

    places = births[["x", "y"]].div(tracks.at(births, "block"), axis=0).add_prefix("d")
    places = places.assign(birth=np.arange(len(births)), id=-1, ox=0.0, oy=0.0, parent=WORLD)
    found = pd.concat([places.assign(kind=int(Kind.PLACE), anchor=int(Anchor.PLACE)), found])
    found = found.sort_values("birth", kind="stable", ignore_index=True)
    found["child"] = births["type"].to_numpy()[found["birth"]]
    found["cause"] = found.groupby(CAUSE, sort=False).ngroup()
    return found.drop_duplicates(["birth", "cause"], ignore_index=True)


def _keys(events: pd.DataFrame) -> np.ndarray:
    return np.asarray(events["frame"].to_numpy(np.int64) << 32 | events["id"].to_numpy(np.int64))


def _neighbours(tracks: Tracks) -> pd.DataFrame:
    """Return the objects near each birth: after its tick, then `earlier`; the nearest first."""
    births = tracks.births
    x, y, block = births["x"].to_numpy(int), births["y"].to_numpy(int), tracks.at(births, "block")
    # Any jump can end in another avatar, and other things move by a block at most.
    reach = np.where(np.isin(tracks.categories, "avatar")[births["type"]], 2**31, block)
    by_frame = births.groupby("frame").indices
    objects, owners, earlier = [], [np.empty(0, int)], [np.empty(0, bool)]
    for frame, before, after in tracks.scenes(set(by_frame)):
        own = by_frame[frame][:, None]
        for scene, limit in ((after, block), (before, reach)):
            distance = np.maximum(abs(x[own] - scene["x"]), abs(y[own] - scene["y"]))
            places, rows = np.nonzero(distance <= limit[own])
            objects.append(scene.take(rows))
            owners.append(own[places, 0])
            earlier.append(np.full(len(rows), scene is before))
    seen, birth, old = join_objects(objects), np.concatenate(owners), np.concatenate(earlier)
    dx, dy = x[birth] - seen["x"], y[birth] - seen["y"]
    columns = {name: seen[name] for name in ("id", "type", "ox", "oy")}
    columns |= {"birth": birth, "frame": births["frame"].to_numpy()[birth], "earlier": old}
    order = np.lexsort((abs(dx) + abs(dy), old, birth))
    return pd.DataFrame({name: it[order] for name, it in (columns | {"dx": dx, "dy": dy}).items()})
