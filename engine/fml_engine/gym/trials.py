"""Seeded random play, to find out whether an environment's copies can be trusted."""

import copy
import random
from collections.abc import Callable
from typing import Any

from fml_engine.gym.leases import Lease
from fml_engine.gym.spaces import Translation, allowed

TICKS = 24
_TRIALS = 3


class RandomEpisode:
    """`history` has what the reset showed, and then what each step did."""

    def __init__(self, env: Any, translation: Translation, seed: int) -> None:
        shown, self._info = env.reset(seed=seed)
        self.env, self._translation, self._seed = env, translation, seed
        self.history: list[object] = [translation.read(shown).content]

    def play(self, ticks: int) -> list[object]:
        """Play legal actions up to that tick, or to the end. The seed and the tick draw each."""
        actions, read = self._translation.actions, self._translation.read
        while len(self.history) <= ticks:
            legal = allowed(self.env.action_space, actions, self._info)
            place = random.Random(f"{self._seed} {len(self.history)}").choice(legal)
            shown, reward, terminated, truncated, self._info = self.env.step(actions[place])
            step = place, read(shown).content, float(reward), terminated, truncated
            self.history.append(step)
            if terminated or truncated:
                break
        return self.history

    def on(self, env: Any) -> "RandomEpisode":
        """Return the episode so far, to go on in a copy of its environment."""
        twin = copy.copy(self)
        twin.env, twin.history = env, list(self.history)
        return twin


def copy_problem(make: Callable[[], Lease], translation: Translation) -> str | None:
    """Play an original, a copy made on the way, and fresh environments alike, and compare."""

    def fresh(seed: int) -> list[object]:
        with make() as lease:
            return RandomEpisode(lease.env, translation, seed).play(TICKS)

    for trial in range(_TRIALS):
        if (truth := fresh(trial)) != fresh(trial):
            return (
                "it plays differently from the same seed, so it draws from more than its np_random"
            )
        with make() as lease:
            original = RandomEpisode(lease.env, translation, trial)
            original.play(min(2 * trial, len(truth) - 2))
            try:
                with lease.copy(None) as twin:
                    copied = original.on(twin.env).play(TICKS)
            except Exception as error:
                cause = str(error).partition("\n")[0]
                return f"copying it fails ({type(error).__name__}: {cause})"
            if copied != truth:
                return "a copy of it plays differently from the original"
            if original.play(TICKS) != truth:
                return "playing and closing a copy of it changes the original"
    return None
