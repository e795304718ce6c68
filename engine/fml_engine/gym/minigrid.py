"""MiniGrid's board, or the agent's view of it, as a grid of named symbols."""

import itertools
from importlib.util import find_spec
from typing import Any

import gymnasium
from gymnasium import spaces

from fml_engine.contract.layout import Layout
from fml_engine.gym.boards import part_of

_CARRIED = "key", "ball", "box"  # an agent with one gets a kind of its own, after MiniGrid's
_DIRECTIONS = "right", "down", "left", "up"
_LONGEST_SIDE = 31  # cells; a longer one is taken for pixels, if no environment can tell
_WEIGHTS = 100, 10, 1  # of a cell's kind, colour and state
_AGENT = 10  # the last of MiniGrid's kinds


def is_minigrid(env: Any) -> bool:
    return any(it.__name__ == "MiniGridEnv" for it in type(env.unwrapped).__mro__)


def shows_board(env: Any) -> bool:
    if not is_minigrid(env):
        return False
    shown = env.observation_space
    image = shown.get("image") if isinstance(shown, spaces.Dict) else shown
    return getattr(image, "shape", None) == (env.unwrapped.width, env.unwrapped.height, 3)


def layout_of(env: Any) -> Layout | None:
    """Return None unless the observations are MiniGrid's symbols. A view keeps its direction.

    Without an environment, as in a Minari dataset, they are known by the keys of their `Dict`.
    """
    shown = env.observation_space
    parts = dict(shown.items()) if isinstance(shown, spaces.Dict) else {None: shown}
    key = "image" if "image" in parts else None
    shape = getattr(parts.get(key), "shape", None) or ()
    if is_minigrid(env):
        side = getattr(env, "agent_view_size", env.unwrapped.agent_view_size)
        is_symbolic = shows_board(env) or shape == (side, side, 3)
    else:
        has_keys = key is not None and {"direction", "mission"} <= set(parts)
        is_symbolic = has_keys and shape[2:] == (3,) and max(shape) <= _LONGEST_SIDE
    if not is_symbolic:
        return None
    has_direction = "direction" in parts and not shows_board(env)
    beside = (part_of(parts["direction"], "direction"),) if has_direction else ()
    return Layout(part_of(parts[key], key, (1, 0, 2)), (1, 0, 2), _WEIGHTS, beside)


def without_mission(env: Any) -> Any:
    """Return the space of observations, but for the parts of MiniGrid's that are no image."""
    shown = env.observation_space
    is_dict = is_minigrid(env) and isinstance(shown, spaces.Dict) and "image" in shown.spaces
    return spaces.Dict(image=shown["image"]) if is_dict and "mission" in shown.spaces else shown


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
    if not find_spec("minigrid"):  # which a Minari dataset can be read without
        return {}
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
        first = _WEIGHTS[0] * kind + _WEIGHTS[1] * colour
        names |= dict(enumerate(states, first))
    return names


def _image(seen: Any) -> Any:
    return seen["image"] if isinstance(seen, dict) else seen
