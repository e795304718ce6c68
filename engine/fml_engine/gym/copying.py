"""Copying an environment."""

import copy
import random
from collections.abc import Iterator
from typing import Any

import gymnasium
import numpy as np

_COPY_HOOKS = "__deepcopy__", "__setstate__", "__reduce__", "__reduce_ex__"
_VALUES = int | float | str | bytes | tuple | np.generic | gymnasium.Space | None


def layers_of(env: Any) -> list[Any]:
    """The wrappers from the outside in, and last the environment itself."""
    return [env, *layers_of(env.env)] if isinstance(env, gymnasium.Wrapper) else [env]


def copy_env(env: Any, seed: int | None) -> Any:
    """Return a deep copy. With a seed, every generator in it is seeded anew."""
    memo = {id(it): it for it in _constants(env)}
    twin = copy.deepcopy(env, memo)
    if seed is not None:
        kinds = np.random.Generator | np.random.RandomState | random.Random
        generators = [it for it in memo.values() if isinstance(it, kinds)]
        for number, generator in enumerate(generators):
            if isinstance(generator, np.random.Generator):
                bits = generator.bit_generator
                bits.state = type(bits)([seed, number]).state
            else:
                generator.seed((seed + number) % 2**32)
    return twin


def owns_resources(twin: Any, env: Any) -> bool:
    """Tell whether a copy must be closed: if copying opened something, and it shares no object.

    A plain deep copy opens nothing: a handle or a path in it is still the original's.
    """
    pairs = list(zip(layers_of(twin), layers_of(env), strict=False))
    if not any(_opens_when_copied(ours) for ours, _ in pairs):
        return False
    constants = set(map(id, _constants(env)))
    return not any(
        value is vars(theirs).get(name)
        and not (isinstance(value, _VALUES) or callable(value) or id(value) in constants)
        for ours, theirs in pairs
        for name, value in vars(ours).items()
    ) and all(ours is not theirs for ours, theirs in pairs)


def _opens_when_copied(layer: Any) -> bool:
    parts = (it for name, it in vars(layer).items() if name != "env" and hasattr(it, "close"))
    return _has_copy_hook(type(layer)) or any(_has_copy_hook(type(it)) for it in parts)


def _has_copy_hook(kind: type) -> bool:
    return any(getattr(kind, it, None) is not getattr(object, it, None) for it in _COPY_HOOKS)


def _constants(env: Any) -> Iterator[object]:
    """Yield what is slow to copy and never changes. `P` is the table of Gymnasium's toy worlds."""
    names = "P", "spec", "_cached_spec", "observation_space", "_observation_space"
    for attributes in map(vars, layers_of(env)):
        yield from (attributes[name] for name in names if name in attributes)
