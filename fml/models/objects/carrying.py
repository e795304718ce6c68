"""Separate the moves that the avatar makes itself from those of something that carries it."""

import numpy as np
import pandas as pd

from fml.models.objects.labels import steps_of
from fml.models.objects.schema import ObjectType
from fml.models.objects.tracks import Tracks

_LEAST_RIDES = 5
_LEAST_SHARE = 0.5  # of the avatar's overlaps with a type on the move


def find_rides(tracks: Tracks, types: list[ObjectType], changes: pd.DataFrame) -> pd.DataFrame:
    """Return frame, id, carrier (a type), dx and dy (pixels) of each ride, indexed like `changes`.

    A ride is a plain move of the avatar plus the move of the object that it lands on. A type is a
    carrier if that explains enough moves that are not plain, and fits half of its overlaps.
    """
    moves = changes.assign(dx=changes["x"] - changes["old_x"], dy=changes["y"] - changes["old_y"])
    roles = np.array([info.role for info in types])[moves["type"]]
    avatar = moves[roles == "avatar"].reset_index(names="row")
    steps = steps_of(tracks, types, avatar)
    avatar = avatar.assign(sx=steps * tracks.at(avatar, "ax"), sy=steps * tracks.at(avatar, "ay"))
    others = moves[(roles == "mover") & ((moves["dx"] != 0) | (moves["dy"] != 0))]
    odd = ~_is_plain(avatar, avatar["dx"], avatar["dy"])
    if odd.sum() < _LEAST_RIDES:
        others = others[:0]
    pairs = avatar.assign(odd=odd).merge(others, on="frame", suffixes=("", "_mover"))
    dx, dy, left, top = (pairs[f"{name}_mover"] for name in ("dx", "dy", "x", "y"))
    x, y = pairs["x"] - dx, pairs["y"] - dy  # where the avatar was before it was carried
    across = (x < left + pairs["w_mover"]) & (left < x + pairs["w"])
    pairs = pairs[across & (y < top + pairs["h_mover"]) & (top < y + pairs["h"])]
    fits = _is_plain(pairs, pairs["dx"] - pairs["dx_mover"], pairs["dy"] - pairs["dy_mover"])
    by_type = fits.groupby(pairs["type_mover"])
    explained = (fits & pairs["odd"]).groupby(pairs["type_mover"]).transform("sum")
    carries = (explained >= _LEAST_RIDES) & (by_type.transform("mean") >= _LEAST_SHARE)
    rides = pairs[fits & carries].drop_duplicates("row").set_index("row")
    return rides[["frame", "id"]].assign(
        carrier=rides["type_mover"], dx=rides["dx_mover"], dy=rides["dy_mover"]
    )


def _is_plain(moves: pd.DataFrame, dx: pd.Series, dy: pd.Series) -> pd.Series:
    """Mark the displacements that are zero, or one step in the direction pressed."""
    return ((dx == 0) & (dy == 0)) | ((dx == moves["sx"]) & (dy == moves["sy"]))
