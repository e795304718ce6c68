"""List the actions of a space. A continuous one is cut into choices."""

import itertools
import math
from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np
from gymnasium import spaces

from fml_engine.contract.errors import InputError
from fml_engine.contract.space import MAX_ACTIONS

Choices = int | Sequence[int | Sequence[float]] | None
"""A count for all dimensions of a `Box`; or for each one a count, or its values."""
_MOST_DIMENSIONS = MAX_ACTIONS.bit_length() - 1  # with two choices each


def list_actions(space: Any, choices: Choices) -> list[Any]:
    """Return each action as the environment takes it: all combinations of its dimensions."""
    if isinstance(space, spaces.Box):
        values, way_out = _cut(space, choices), "give fewer action_choices, to make"
    elif choices is None:
        values, way_out = _whole_numbers(space), "wrap it to have"
    else:
        raise InputError(f"its actions are {space!s:.60} and no Box; leave out action_choices")
    if (count := math.prod(map(len, values))) > MAX_ACTIONS:
        raise InputError(f"it has {count:,} actions; {way_out} {MAX_ACTIONS} at most")
    if isinstance(space, spaces.Discrete):
        return list(values[0])
    return [np.array(it, space.dtype).reshape(space.shape) for it in itertools.product(*values)]


def action_name(space: Any, action: Any) -> str:
    """Return the action's numbers. Those of a `Box` may be negative, so slashes part them."""
    return ("/" if isinstance(space, spaces.Box) else "-").join(map(str, np.ravel(action)))


def _whole_numbers(space: Any) -> list[Sequence[Any]]:
    if isinstance(space, spaces.MultiBinary):
        return [range(2)] * math.prod(space.shape)
    if not isinstance(space, spaces.Discrete | spaces.MultiDiscrete):
        raise InputError(
            f"its actions are {space!s:.80}; "
            "wrap it to take a Discrete, MultiDiscrete, MultiBinary or Box"
        )
    sizes = space.n if isinstance(space, spaces.Discrete) else space.nvec
    ends = zip(np.ravel(space.start).tolist(), np.ravel(sizes).tolist(), strict=True)
    return [range(start, start + size) for start, size in ends]


def _cut(space: Any, choices: Any) -> list[Sequence[Any]]:
    """Return the values of each dimension."""
    dimensions = math.prod(space.shape)
    if choices is None:
        way_out = f"cut them with action_choices={3 if 3**dimensions <= MAX_ACTIONS else 2}, "
        way_out += "after a comma in gym:ID or as a keyword of fml.load_game"
        if dimensions > _MOST_DIMENSIONS:
            way_out = f"wrap it to have up to {_MOST_DIMENSIONS} dimensions, and use action_choices"
        raise InputError(f"its actions are continuous, and fml plans with choices; {way_out}")
    each = [choices] * dimensions if isinstance(choices, Integral) else choices
    if not (_is_list(each) and len(each) == dimensions):
        raise InputError(
            f"action_choices is {choices!r:.60}; give one count, or a list of length {dimensions} "
            f"with a count or a list of values for each dimension, as in {[[0, 1]] * dimensions}"
        )
    ends = zip(each, space.low.ravel(), space.high.ravel(), strict=True)
    return [_values(given, low, high, space.dtype) for given, low, high in ends]


def _values(given: Any, low: Any, high: Any, dtype: np.dtype) -> list[Any]:
    """A count is spread evenly, and includes both ends, where an action has its full force."""
    if isinstance(given, Integral) and 2 <= int(given) <= MAX_ACTIONS:
        if not (math.isfinite(low) and math.isfinite(high)):
            raise InputError(
                "its actions are unbounded; give each dimension's values, "
                "as in action_choices=[[-1,0,1]]"
            )
        given = np.linspace(float(low), float(high), int(given))
        given = given if dtype.kind == "f" else given.round()
    elif not (_is_list(given) and len(given) and all(isinstance(it, Real) for it in given)):
        raise InputError(
            f"action_choices has {given!r:.60}; give a count from 2 to {MAX_ACTIONS}, "
            "or a list of values"
        )
    if not all(abs(it) < math.inf and _holds(it, low, high, dtype) for it in given):
        numbers = "numbers" if dtype.kind == "f" else "whole numbers"
        raise InputError(f"action_choices has {given!r:.60}; give {numbers} from {low} to {high}")
    return list(np.unique(np.array(given, dtype)))


def _holds(value: Any, low: Any, high: Any, dtype: np.dtype) -> bool:
    return bool(low <= value <= high and (dtype.kind == "f" or value == int(value)))


def _is_list(given: object) -> bool:
    return isinstance(given, list | tuple | range) or bool(getattr(given, "ndim", 0))
