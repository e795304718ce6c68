"""Copying an environment, and finding out whether its copies can be trusted."""

import copy
import random
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from fml_engine.gym.spaces import Translation

_TRIALS, _TICKS = 3, 24


def copy_env(env: Any, seed: int | None) -> Any:
    """With a seed, every generator in the copy draws another future."""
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


def _constants(env: Any) -> Iterator[object]:
    """What takes long to copy and never changes. `P` is the table of Gymnasium's toy worlds."""
    while env is not None:
        own = vars(env)
        names = "P", "spec", "_cached_spec", "observation_space", "_observation_space"
        yield from (own[name] for name in names if name in own)
        env = own.get("env")


def copy_problem(make: Callable[[], Any], translation: Translation) -> str | None:
    """Play an original, a copy made on the way, and a fresh environment alike, and compare."""
    for trial in range(_TRIALS):
        moves = random.Random(trial).choices(translation.actions, k=_TICKS)
        env, fresh = make(), make()
        truth, again = (_played(it, moves, translation, trial) for it in (fresh, env))
        if truth != again:
            return "it plays differently from the same seed, so its chance is not in its np_random"
        at = min(2 * trial, len(truth) - 2)
        _played(env, moves[:at], translation, trial)
        try:
            twin = copy_env(env, None)
            copied = _played(twin, moves[at:], translation)
        except Exception as error:
            cause = str(error).partition("\n")[0]
            return f"copying it fails ({type(error).__name__}: {cause})"
        if copied != truth[at + 1 :]:
            return "a copy of it plays differently from the original"
        if _played(env, moves[at:], translation) != copied:
            return "playing a copy of it changes the original"
        env.close()
        fresh.close()
    return None


def _played(
    env: Any, moves: list[Any], translation: Translation, seed: int | None = None
) -> list[object]:
    """With a seed it is reset first."""
    history: list[object] = []
    if seed is not None:
        history.append(translation.read(env.reset(seed=seed)[0]).tobytes())
    for move in moves:
        seen, reward, terminated, truncated, _ = env.step(move)
        history.append((translation.read(seen).tobytes(), float(reward), terminated, truncated))
        if terminated or truncated:
            break
    return history
