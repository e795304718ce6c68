"""MiniGrid's whole board as a grid of named symbols."""

import itertools
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

_CARRIED = "key", "ball", "box"  # an agent with one gets a kind of its own, after MiniGrid's
_DIRECTIONS = "right", "down", "left", "up"
_WEIGHTS = np.array([100, 10, 1], np.int32)  # of a cell's kind, colour and state
_AGENT = 10  # the last of MiniGrid's kinds


def is_minigrid(env: Any) -> bool:
    return any(it.__name__ == "MiniGridEnv" for it in type(env.unwrapped).__mro__)


def shows_board(env: Any) -> bool:
    if not is_minigrid(env):
        return False
    shown = env.observation_space
    image = shown.get("image") if isinstance(shown, spaces.Dict) else shown
    return getattr(image, "shape", None) == (env.unwrapped.width, env.unwrapped.height, 3)


def shown_in_full(env: Any) -> Any:
    """Wrap MiniGrid to show its whole board, unless the user chose a view. Others stay."""
    if is_minigrid(env) and env.observation_space is env.unwrapped.observation_space:
        from minigrid.wrappers import FullyObsWrapper

        env = FullyObsWrapper(env)
    return ShowCarried(env) if shows_board(env) else env


class ShowCarried(gymnasium.ObservationWrapper):  # type: ignore[misc]
    """Puts what the agent carries in its cell, where a model of neighbouring cells can read it."""

    def observation(self, observation: Any) -> Any:
        world, image = self.unwrapped, _image(observation)
        thing, place = world.carrying, tuple(world.agent_pos)
        if thing is not None and thing.type in _CARRIED and image[place][0] == _AGENT:
            image[place][:2] = _AGENT + 1 + _CARRIED.index(thing.type), thing.encode()[1]
        return observation


def symbols() -> dict[int, str]:
    from minigrid.core.constants import IDX_TO_COLOR, IDX_TO_OBJECT

    kinds = IDX_TO_OBJECT | dict(enumerate(_CARRIED, _AGENT + 1))
    names: dict[int, str] = {}
    for (kind, name), (colour, tint) in itertools.product(kinds.items(), IDX_TO_COLOR.items()):
        states = [f"{tint} {name}"]
        if kind > _AGENT:
            states = [f"agent with {tint} {name} facing {it}" for it in _DIRECTIONS]
        elif name == "door":
            states = [f"{it} {tint} door" for it in ("open", "closed", "locked")]
        elif name == "agent":
            states = [] if colour else [f"agent facing {it}" for it in _DIRECTIONS]
        elif name in ("unseen", "empty"):
            states = [] if colour else [name]
        names |= {int(_WEIGHTS @ (kind, colour, state)): it for state, it in enumerate(states)}
    return names


def read_board(seen: Any) -> np.ndarray:
    return np.ascontiguousarray((_image(seen) @ _WEIGHTS).T)


def _image(seen: Any) -> Any:
    return seen["image"] if isinstance(seen, dict) else seen
