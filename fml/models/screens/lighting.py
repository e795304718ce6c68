"""Find whether a world shows some cells in another light, such as those in an agent's view.

Then tiles keep turning into others with less contrast, `lit = a * unlit + b` in every pixel and
channel, and one pair of `a` and `b` holds for several of them.
"""

from collections import Counter
from collections.abc import Mapping

import numpy as np

from fml_engine.contract.tiles import Pixels

Lighting = tuple[float, float]
_PAIRS = 60  # the commonest changes that are looked at
_ROUNDING = 2.5
_CONTRASTS = 0.3, 0.9
_LEAST_SPREAD = 8  # of a tile's colours, to tell both numbers


def find_lighting(
    changes: Counter[tuple[bytes, bytes]], tiles: Mapping[bytes, Pixels]
) -> tuple[Lighting | None, dict[bytes, bytes]]:
    """Return `a` and `b`, and the unlit tile of each lit one that was seen to turn into it."""
    pairs = [pair for pair, _ in changes.most_common(_PAIRS) if pair[::-1] in changes]
    colours = {it: tiles[it].ravel().astype(float) for pair in pairs for it in pair}
    for unlit, lit in (it for it in pairs if colours[it[0]].std() > _LEAST_SPREAD):
        a, b = np.polyfit(colours[unlit], colours[lit], 1).tolist()
        errors = (abs(a * colours[old] + b - colours[new]).max() for old, new in pairs)
        fitting = {new: old for (old, new), it in zip(pairs, errors, strict=True) if it < _ROUNDING}
        if _CONTRASTS[0] < a < _CONTRASTS[1] and len(fitting) > 1:
            return (a, b), fitting
    return None, {}


def versions(tile: Pixels, lighting: Lighting | None) -> list[np.ndarray]:
    """Return the tile, and how it would look unlit if it can be a lit one."""
    if lighting:
        unlit = (tile - lighting[1]) / lighting[0]
        if -_ROUNDING / lighting[0] < unlit.min() <= unlit.max() < 255 + _ROUNDING / lighting[0]:
            return [tile.astype(np.int16), np.rint(unlit.clip(0, 255)).astype(np.int16)]
    return [tile.astype(np.int16)]
