"""Check the actions that an environment is given, before any of them is played."""

from typing import Any

import numpy as np

from fml_engine.contract.errors import InputError


def checked_actions(actions: Any, shape: tuple[int, ...], count: int) -> np.ndarray:
    """Return a copy of whole numbers below `count`. The `shape` is () for a single environment."""
    given = np.asarray(actions)
    if (given.shape == shape or (not shape and given.size == 1)) and given.dtype.kind in "biuf":
        played = np.nan_to_num(given, nan=-1).clip(-1, count) if given.dtype.kind == "f" else given
        played = played.astype(np.int64)
        if played.view(np.uint64).max() < count and (played == given).all():
            return played
    found = f"{' '.join(str(actions).split()):.60}"
    if shape:
        raise InputError(
            f"actions are {found}; give {shape[0]} whole numbers from 0 to {count - 1}"
        )
    raise InputError(f"action is {found}; give 0 to {count - 1}")
