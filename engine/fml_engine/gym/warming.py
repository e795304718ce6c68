"""What wrappers keep from one episode to the next, such as a running mean.

An episode may depend on its seed alone, and not on those played before it. So such wrappers are
warmed up once, by seeded random play, and every episode starts from the state that they reached.
"""

import copy
from contextlib import suppress
from pathlib import PurePath
from typing import Any, NamedTuple

from fml_engine.gym.copying import layers_of
from fml_engine.gym.spaces import Translation
from fml_engine.gym.trials import TICKS, RandomEpisode

WARM_UP_STEPS = 10_000
_LONGEST_EPISODE = 500


class WrapperState(NamedTuple):
    """The attributes that changed, by the wrapper's depth and their name."""

    attributes: dict[tuple[int, str], Any]
    layers: list[Any]  # of the warmed environment, to which attributes may refer

    def restore(self, env: Any) -> None:
        layers = layers_of(env)
        memo = dict(zip(map(id, self.layers), layers, strict=True))
        for (depth, name), value in copy.deepcopy(self.attributes, memo).items():
            vars(layers[depth])[name] = value


def warm_up(env: Any, translation: Translation) -> WrapperState:
    """Play at random, and return the state that the wrappers have then.

    It is empty if they have no memory: the same seed plays alike a second time. Wrappers with
    Gymnasium's `update_running_mean` are frozen afterwards, as it advises for evaluation.
    """
    layers = layers_of(env)
    before = _attributes(layers)
    first, second = (RandomEpisode(env, translation, 0).play(TICKS) for _ in range(2))
    running = [it for it in layers[:-1] if getattr(it, "update_running_mean", False)]
    if not (running or (before and first != second)):
        return WrapperState({}, layers)
    steps = seed = 0
    while steps < WARM_UP_STEPS:
        seed += 1
        steps += len(RandomEpisode(env, translation, seed).play(_LONGEST_EPISODE)) - 1
    for wrapper in running:
        wrapper.update_running_mean = False
    after = _attributes(layers).items()
    changed = {key: it for key, it in after if key not in before or _differ(before[key], it)}
    return WrapperState(changed, layers)


def _attributes(layers: list[Any]) -> dict[tuple[int, str], Any]:
    """Return copies of the wrappers' attributes, less those such as open files that have none."""
    found = {}
    for depth, wrapper in enumerate(layers[:-1]):
        for name, value in vars(wrapper).items():
            if not hasattr(value, "close"):
                with suppress(TypeError, ValueError, RuntimeError):
                    found[depth, name] = copy.deepcopy(value, {id(it): it for it in layers})
    return found


def _differ(old: Any, new: Any) -> bool:
    """Tell whether to restore an attribute. An unchanged number or text may name a resource."""
    return not (isinstance(old, int | str | PurePath) and type(old) is type(new) and old == new)
