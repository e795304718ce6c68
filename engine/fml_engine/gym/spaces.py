"""An environment's observations as values, a grid or a screen, its actions, and their masks."""

import itertools
import math
import random
from collections.abc import Iterator, Sequence
from copy import deepcopy
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces

from fml_engine.contract.errors import InputError
from fml_engine.contract.layout import Layout
from fml_engine.contract.space import MAX_SENSORS, Sensor, Space
from fml_engine.contract.tiles import cut, numbers_of
from fml_engine.gym import minigrid
from fml_engine.gym.actions import Choices, action_name, list_actions
from fml_engine.gym.boards import ARRAYS, Sample, bounds_of, is_image, layout_of
from fml_engine.gym.naming import action_meanings, channel_names, symbol_names

_UNBOUNDED = 1e30
_SAMPLED_EPISODES, _SAMPLED_FRAMES, _SAMPLED_PIXELS = 3, 40, 10**7  # to find a screen's tiles


class Reading(NamedTuple):
    """What an observation shows."""

    numbers: np.ndarray  # the values, or the grid
    resources: dict[str, float]
    screen: np.ndarray | None = None

    @property
    def content(self) -> object:
        """Is equal for equal observations."""
        return self.numbers.tobytes(), self.resources


class Translation(NamedTuple):
    space: Space
    actions: list[Any]  # as the environment takes them
    observation_space: Any

    def read(self, shown: Any) -> Reading:
        if not (layout := self.space.layout):
            return Reading(_flat(self.observation_space, shown), {})
        board, resources = layout.board_of(shown), layout.resources_of(shown)
        if layout.weights and ((board < layout.board.low) | (board > layout.board.high)).any():
            raise InputError("a channel holds a number outside its space's bounds; widen those")
        if not layout.tile:
            return Reading(_as_cells(layout.packed(board)), resources)
        if board.shape[:2] != layout.size:
            raise InputError("a screen has not the shape of its space; pad it to that")
        screen = np.array(board, np.uint8)
        return Reading(numbers_of(cut(screen, layout.tile, layout.corner)), resources, screen)


def translate(env: Any, sample: Sample | None = None, choices: Choices = None) -> Translation:
    """To find the tiles of a screen, it plays at random, unless a `sample` is given."""
    actions, shown = list_actions(env.action_space, choices), minigrid.without_mission(env)
    names = tuple(action_name(env.action_space, action) for action in actions)
    if layout := minigrid.layout_of(env):
        symbols, meanings = minigrid.symbols(), action_meanings(env, names)
        space = Space(names, (), symbols, meanings=meanings, layout=layout)
    elif layout := layout_of(
        shown, sample or partial(_random_play, env, shown, actions), env.metadata
    ):
        space = _space_of_board(env, names, layout)
    else:
        sensors = tuple(itertools.islice(_sensors(shown, ""), MAX_SENSORS + 1))
        if not 0 < len(sensors) <= MAX_SENSORS:
            raise InputError(
                f"its observations hold no numbers, or over {MAX_SENSORS}; wrap it to show fewer, "
                "or a grid of bools or whole numbers"
            )
        space = Space(names, sensors)
    return Translation(space, actions, shown)


def sampled_frames(shown: Any) -> list[int]:
    """Return how many frames to take of each episode of a sample."""
    parts = shown.values() if isinstance(shown, spaces.Dict) else [shown]
    pixels = max(math.prod(it.shape) for it in parts) * _SAMPLED_EPISODES // 3
    return [max(4, min(_SAMPLED_FRAMES, _SAMPLED_PIXELS // pixels))] * _SAMPLED_EPISODES


def _random_play(env: Any, space: Any, actions: list[Any]) -> list[list[Any]]:
    episodes, rng = [], random.Random(0)
    for seed, count in enumerate(sampled_frames(space)):
        (shown, info), ends = env.reset(seed=seed), [False]
        episodes.append([deepcopy(shown)])
        while len(episodes[-1]) < count and not any(ends):
            action = actions[rng.choice(allowed(env.action_space, actions, info))]
            shown, _, *ends, info = env.step(action)
            episodes[-1].append(deepcopy(shown))
    return episodes


def _space_of_board(env: Any, names: tuple[str, ...], layout: Layout) -> Space:
    meanings = action_meanings(env, names)
    if layout.tile:
        return Space(names, meanings=meanings, layout=layout)
    low, high = np.array([layout.board.low, layout.board.high], float).clip(-(2**31), 2**31 - 1)
    bounds = (
        (0, int((high - low + 1).prod()) - 1) if layout.weights else (int(low[0]), int(high[0]))
    )
    is_binary = layout.weights and (low == 0).all() and (high == 1).all()
    channels = channel_names(env, len(low)) if is_binary else ()
    return Space(names, (), symbol_names(env), bounds, channels, meanings, layout)


def _as_cells(seen: Any) -> np.ndarray:
    cells = np.asarray(seen).astype(np.int32, order="C")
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
    elif isinstance(space, ARRAYS | spaces.Discrete):
        if is_image(space):
            raise InputError(
                f"its observations hold images of shape {space.shape} among other things; "
                "wrap it to show one, alone or in a Dict with some numbers"
            )
        lows, highs = (np.ravel(it).astype(float).tolist() for it in bounds_of(space))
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
    if (mask := info.get("action_mask")) is None or isinstance(space, spaces.Box):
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
