"""List every possible cause of each birth, for `lineage` to choose from."""

from enum import IntEnum

import numpy as np
import pandas as pd

from fml.models.objects.compiled.codes import Anchor
from fml.models.objects.overlaps import overlaps
from fml.models.objects.schema import WORLD
from fml.models.objects.tracks import Tracks

CAUSE = ["child", "kind", "parent", "anchor", "dx", "dy"]


class CauseKind(IntEnum):
    PLACE = 0  # no parent: children appear at this place
    BECOMES = 1  # an object that was removed in the same tick changed its type
    BEARS = 2  # a parent, at an exact offset
    BEARS_NEARBY = 3  # a parent within a block, whose child may have moved at once


def possible_causes(tracks: Tracks) -> pd.DataFrame:
    """Return a row for each birth and `CAUSE`, with the id, ox and oy of the nearest such parent.

    `birth` is a row of `tracks.births`, and `cause` numbers the distinct causes, the likelier
    first. dx and dy are in blocks.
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
        (CauseKind.BEARS, Anchor.OLD, earlier & here),
        (CauseKind.BECOMES, Anchor.NEW, gone & (here | movable[near["type"]])),
        (CauseKind.BEARS_NEARBY, Anchor.NEW, beside),
        (CauseKind.BEARS, Anchor.AHEAD, beside & ahead),
        (CauseKind.BEARS, Anchor.NEW, beside & (dx % block == 0) & (dy % block == 0)),
        strict=True,
    )
    rows, reasons = np.nonzero(np.stack(possible, axis=1))
    at_offset = (reasons == len(possible) - 1) / block[rows]  # only the last reason has an offset
    links = near[["birth", "id", "ox", "oy"]].iloc[rows]
    links = links.assign(parent=near["type"].to_numpy()[rows], kind=np.array(kinds)[reasons])
    links = links.assign(anchor=np.array(anchors)[reasons])
    links = links.assign(dx=np.round(dx[rows] * at_offset), dy=np.round(dy[rows] * at_offset))

    places = births[["x", "y"]].div(tracks.at(births, "block"), axis=0).add_prefix("d")
    places = places.assign(birth=np.arange(len(births)), id=-1, ox=0.0, oy=0.0, parent=WORLD)
    links = pd.concat([places.assign(kind=int(CauseKind.PLACE), anchor=int(Anchor.PLACE)), links])
    links = links.sort_values("birth", kind="stable", ignore_index=True)
    links["child"] = births["type"].to_numpy()[links["birth"]]
    links["cause"] = links.groupby(CAUSE, sort=False).ngroup()
    return links.drop_duplicates(["birth", "cause"], ignore_index=True)


def _keys(events: pd.DataFrame) -> np.ndarray:
    """Pack each event's frame and id into one integer."""
    return np.asarray(events["frame"].to_numpy(np.int64) << 32 | events["id"].to_numpy(np.int64))


def _neighbours(tracks: Tracks) -> pd.DataFrame:
    """Return the objects near each birth, nearest first: those after its tick, then `earlier`."""
    births, poses = tracks.births, tracks.poses
    frame, x, y = (births[name].to_numpy(int) for name in ("frame", "x", "y"))
    block = tracks.at(births, "block")
    # Any jump can end in another avatar, and other things move by a block at most.
    far = np.where(np.isin(tracks.categories, "avatar")[births["type"]], 2**28, block)
    reach, x, y = np.append(block, far), np.tile(x, 2), np.tile(y, 2)
    boxes = {"x": x - reach, "y": y - reach, "w": 2 * reach + 1, "h": 2 * reach + 1}
    corners = poses.assign(w=np.int32(1), h=np.int32(1))
    box, pose = overlaps(pd.DataFrame(boxes | {"frame": np.append(frame, frame - 1)}), corners)
    earlier, birth = np.divmod(box, max(len(births), 1))
    columns = {name: poses[name].to_numpy()[pose] for name in ("id", "type", "ox", "oy")}
    dx, dy = x[box] - poses["x"].to_numpy()[pose], y[box] - poses["y"].to_numpy()[pose]
    columns |= {"birth": birth, "frame": frame[birth], "earlier": earlier > 0, "dx": dx, "dy": dy}
    order = np.lexsort((columns["id"], (2 * birth + earlier) << 31 | abs(dx) + abs(dy)))
    return pd.DataFrame({name: column[order] for name, column in columns.items()})
