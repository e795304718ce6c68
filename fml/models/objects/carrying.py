"""Tell the avatar's own moves from those of something that carries it."""

import numpy as np
import pandas as pd

from fml.models.objects.labels import steps_of
from fml.models.objects.schema import ObjectType
from fml.models.objects.tracks import Tracks

_LEAST_RIDES = 5
_LEAST_SHARE = 0.5  # of the avatar's overlaps with a type on the move


def find_rides(tracks: Tracks, types: list[ObjectType], changes: pd.DataFrame) -> pd.DataFrame:
    """Return frame, id, carrier (a type), dx and dy of each ride, indexed like `changes`.

    A ride is an odd move that is a plain step or none, plus the move of what that leads onto.
    """
    moves = changes.assign(dx=changes["x"] - changes["old_x"], dy=changes["y"] - changes["old_y"])
    roles = np.array([kind.role for kind in types])[moves["type"]]
    own = moves[roles == "avatar"].reset_index(names="row")
    steps = steps_of(tracks, types, own)
    own = own.assign(sx=steps * tracks.at(own, "ax"), sy=steps * tracks.at(own, "ay"))
    others = moves[(roles == "mover") & ((moves["dx"] != 0) | (moves["dy"] != 0))]
    odd = ~_is_plain(own, own["dx"], own["dy"])
    if odd.sum() < _LEAST_RIDES:
        others = others[:0]
    pairs = own.assign(odd=odd).merge(others, on="frame", suffixes=("", "_it"))
    x, y = pairs["x"] - pairs["dx_it"], pairs["y"] - pairs["dy_it"]
    across = (x < pairs["x_it"] + pairs["w_it"]) & (pairs["x_it"] < x + pairs["w"])
    pairs = pairs[across & (y < pairs["y_it"] + pairs["h_it"]) & (pairs["y_it"] < y + pairs["h"])]
    fits = _is_plain(pairs, pairs["dx"] - pairs["dx_it"], pairs["dy"] - pairs["dy_it"])
    by_type = fits.groupby(pairs["type_it"])
    telling = (fits & pairs["odd"]).groupby(pairs["type_it"]).transform("sum")
    carries = (telling >= _LEAST_RIDES) & (by_type.transform("mean") >= _LEAST_SHARE)
    rides = pairs[fits & carries].drop_duplicates("row").set_index("row")
    return rides[["frame", "id"]].assign(
        carrier=rides["type_it"], dx=rides["dx_it"], dy=rides["dy_it"]
    )


def _is_plain(moves: pd.DataFrame, dx: pd.Series, dy: pd.Series) -> pd.Series:
    return ((dx == 0) & (dy == 0)) | ((dx == moves["sx"]) & (dy == moves["sy"]))
