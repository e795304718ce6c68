"""Which actions `info["action_mask"]` allows."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium import spaces

from fml_engine.contract.errors import InputError


def allowed(space: Any, actions: Sequence[Any], info: Any) -> Sequence[int]:
    """Return the places in `actions` of the legal ones.

    A mask means what it does to `space.sample`, so one that allows nothing leaves the first action.
    """
    if (mask := info.get("action_mask")) is None:
        return range(len(actions))
    try:
        marks = _marks(space, actions, mask)
    except (TypeError, ValueError):
        raise InputError(
            f"the environment's action_mask is {' '.join(repr(mask).split()):.80}, which does "
            f"not fit {space}; give a mask that action_space.sample takes"
        ) from None
    return np.flatnonzero(marks).tolist() or [0]


def _marks(space: Any, actions: Sequence[Any], mask: Any) -> Any:
    if isinstance(space, spaces.MultiBinary):  # 0 and 1 fix a bit, and 2 leaves it free
        bits = np.reshape(mask, space.shape)
        return [((bits == 2) | (bits == it)).all() for it in actions]
    flat = _flat(mask)
    if not ((flat == 0) | (flat == 1)).all():
        raise ValueError
    if isinstance(space, spaces.Discrete):
        return flat.reshape(space.n)
    sizes = space.nvec.ravel()  # the masks of the dimensions follow each other
    places = np.reshape(actions, (len(actions), -1)) - space.start.ravel()
    return flat.reshape(sizes.sum())[places + np.cumsum(sizes) - sizes].all(axis=1)


def _flat(mask: Any) -> np.ndarray:
    if isinstance(mask, tuple | list):
        return np.concatenate(list(map(_flat, mask)))
    return np.ravel(mask)
