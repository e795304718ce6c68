"""An environment's observations as values or a grid, its actions by name, and its action masks."""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces

from fml_engine.contract.errors import InputError
from fml_engine.contract.space import MAX_ACTIONS, MAX_CELLS, MAX_SENSORS, Sensor, Space
from fml_engine.gym import minigrid
from fml_engine.gym.naming import action_meanings, channel_names, symbol_names

_ARRAYS = spaces.Box | spaces.MultiBinary | spaces.MultiDiscrete
_LEAST_SIDE, _IMAGE_SIDE = 3, 24
_UNBOUNDED = 1e30


class Translation(NamedTuple):
    space: Space
    actions: list[Any]  # as the environment takes them
    read: Callable[[Any], np.ndarray]


def translate(env: Any) -> Translation:
    actions = _actions(env.action_space)
    names = tuple("-".join(map(str, np.ravel(action))) for action in actions)
    shown = env.observation_space
    if minigrid.shows_board(env):
        space = Space(names, (), minigrid.symbols(), meanings=action_meanings(env, names))
        return Translation(space, actions, minigrid.read_board)
    if _is_grid(shown):
        (bounds, read), meanings = _grid_reader(shown), action_meanings(env, names)
        low, high = map(_channels_last, _bounds(shown))
        is_binary = low.ndim == 3 and (low == 0).all() and (high == 1).all()
        channels = channel_names(env, low.shape[2]) if is_binary else ()
        space = Space(names, (), symbol_names(env), bounds, channels, meanings)
        return Translation(space, actions, read)
    sensors = tuple(itertools.islice(_sensors(shown, ""), MAX_SENSORS + 1))
    if not 0 < len(sensors) <= MAX_SENSORS:
        raise InputError(
            f"its observations hold no numbers, or over {MAX_SENSORS}; wrap it to show fewer"
        )
    return Translation(Space(names, sensors), actions, lambda seen: _flat(shown, seen))


def _actions(space: Any) -> list[Any]:
    if isinstance(space, spaces.Discrete):
        sizes, starts = [int(space.n)], [int(space.start)]
    elif isinstance(space, spaces.MultiDiscrete):
        sizes, starts = space.nvec.ravel().tolist(), space.start.ravel().tolist()
    elif isinstance(space, spaces.MultiBinary):
        sizes, starts = [2] * math.prod(space.shape), [0] * math.prod(space.shape)
    else:
        raise InputError(
            f"its actions are {'continuous' if isinstance(space, spaces.Box) else space}, and fml "
            "plans with discrete ones; wrap it, as with gymnasium.wrappers.DiscretizeAction"
        )
    if math.prod(sizes) > MAX_ACTIONS:
        raise InputError(
            f"it has {math.prod(sizes):,} actions; wrap it to have {MAX_ACTIONS} at most"
        )
    choices = itertools.product(*(range(a, a + n) for a, n in zip(starts, sizes, strict=True)))
    return [
        np.array(it, space.dtype).reshape(space.shape) if space.shape else it[0] for it in choices
    ]


def _bounds(space: Any) -> tuple[np.ndarray, np.ndarray]:
    if isinstance(space, spaces.Box):
        return space.low.astype(float), space.high.astype(float)
    if isinstance(space, spaces.MultiBinary):
        return np.zeros(space.shape), np.ones(space.shape)
    size = space.n if isinstance(space, spaces.Discrete) else space.nvec
    return np.asarray(space.start, float), np.asarray(space.start + size - 1, float)


def _refuse_image(space: Any) -> None:
    if isinstance(space, spaces.Box) and len(space.shape) > 1:
        bytes_ = space.dtype == np.uint8 and space.high.max() == 255
        large = sorted(space.shape)[-2] >= _IMAGE_SIDE
        if (bytes_ and (large or len(space.shape) > 2)) or (large and space.dtype.kind == "f"):
            raise InputError(
                f"its observations are images of shape {space.shape}, and fml learns from "
                "sensors; wrap it to show numbers or a grid of symbols"
            )


def _is_grid(space: Any) -> bool:
    """Tell whether a space is a grid of integers, perhaps with channels that fit in one number."""
    _refuse_image(space)
    if not (
        isinstance(space, _ARRAYS) and space.dtype.kind in "biu" and len(space.shape) in (2, 3)
    ):
        return False
    low, high = map(_channels_last, _bounds(space))
    symbols = 1 if low.ndim == 2 else np.prod((high - low + 1).max(axis=(0, 1)))
    rows, columns = low.shape[:2]
    return min(rows, columns) >= _LEAST_SIDE and rows * columns <= MAX_CELLS and symbols < 2**31


def _channels_last(array: np.ndarray) -> np.ndarray:
    comes_first = array.ndim == 3 and array.shape[0] < min(array.shape[1:])
    return np.moveaxis(array, 0, -1) if comes_first else array


def _grid_reader(space: Any) -> tuple[tuple[int, int], Callable[[Any], np.ndarray]]:
    """Return the least and the greatest symbol, and a function that makes [rows, columns]."""
    low, high = (
        _channels_last(it).clip(-(2**31), 2**31 - 1).astype(np.int64) for it in _bounds(space)
    )
    if low.ndim == 2:
        return (int(low.min()), int(high.max())), _as_cells
    *weights, count = np.cumprod([1, *(high - low + 1).max(axis=(0, 1))])
    bounds = 0, int(count) - 1
    return bounds, lambda seen: _as_cells((_channels_last(np.asarray(seen)) - low) @ weights)


def _as_cells(seen: Any) -> np.ndarray:
    cells = np.asarray(seen).astype(np.int32)
    if not np.array_equal(cells, seen):
        raise InputError(
            "a grid holds a number that is no 32-bit integer; wrap it to renumber them"
        )
    return cells


def _sensors(space: Any, name: str) -> Iterator[Sensor]:
    if isinstance(space, spaces.Dict | spaces.Tuple):
        parts = space.items() if isinstance(space, spaces.Dict) else enumerate(space)
        for key, part in parts:
            label = f"s{key}" if isinstance(space, spaces.Tuple) and not name else key
            yield from _sensors(part, f"{name}.{label}" if name else str(label))
    elif isinstance(space, _ARRAYS | spaces.Discrete):
        _refuse_image(space)
        lows, highs = (np.ravel(it).tolist() for it in _bounds(space))
        for index, ends in enumerate(zip(lows, highs, strict=True)):
            label = f"s{index}" if not name else name if len(lows) == 1 else f"{name}.{index}"
            low, high = (end if abs(end) < _UNBOUNDED else None for end in ends)
            yield Sensor(label, low, high, categorical=not isinstance(space, spaces.Box))
    else:
        raise InputError(
            f"its observations hold a {type(space).__name__}; wrap it to show only Discrete, "
            "MultiDiscrete, MultiBinary, Box, Tuple and Dict"
        )


def _flat(space: Any, seen: Any) -> np.ndarray:
    if isinstance(space, spaces.Dict):
        return np.concatenate([_flat(part, seen[key]) for key, part in space.items()])
    if isinstance(space, spaces.Tuple):
        return np.concatenate([_flat(*pair) for pair in zip(space, seen, strict=True)])
    return np.array(seen, float).ravel()


def allowed(space: Any, actions: Sequence[Any], info: Any) -> Sequence[int]:
    """Return the indices in `actions` of those that `info["action_mask"]` allows.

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
    flat = _flat_mask(mask)
    if not ((flat == 0) | (flat == 1)).all():
        raise ValueError
    if isinstance(space, spaces.Discrete):
        return flat.reshape(space.n)
    sizes = space.nvec.ravel()  # the masks of the dimensions follow each other
    places = np.reshape(actions, (len(actions), -1)) - space.start.ravel()
    return flat.reshape(sizes.sum())[places + np.cumsum(sizes) - sizes].all(axis=1)


def _flat_mask(mask: Any) -> np.ndarray:
    if isinstance(mask, tuple | list):
        return np.concatenate(list(map(_flat_mask, mask)))
    return np.ravel(mask)
