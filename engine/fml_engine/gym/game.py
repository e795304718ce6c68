"""A Gymnasium environment behind the contract of a game."""

import math
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import gymnasium
import numpy as np

from fml_engine.contract.errors import InputError, require_count
from fml_engine.contract.files import without_folders
from fml_engine.contract.observation import Observation
from fml_engine.contract.own import passed_users_code
from fml_engine.contract.space import MAX_MAGNITUDE
from fml_engine.contract.state import index_of
from fml_engine.gym.copying import copy_env, copy_problem
from fml_engine.gym.identity import digest_of
from fml_engine.gym.spaces import is_minigrid, translate
from fml_engine.gym.verdicts import Verdict, make_judge

MAX_TICKS = 500
_SEEDS_A_LEVEL = 2**31  # many environments take no seed from 2**32 on


class GymGame:
    """Its two levels are the same environment on seeds apart: 0 for training, 1 for testing."""

    levels = 0, 1
    train_levels = (0,)
    description = "A Gymnasium environment."

    def __init__(
        self, factory: Callable[[], Any], max_ticks: int | None, win: Verdict, loss: Verdict
    ) -> None:
        self._factory, self._arguments = factory, (max_ticks, win, loss)
        self.is_win, self.is_loss = make_judge("win", win), make_judge("loss", loss)
        with _blamed(
            "the environment cannot be made", "correct its name or keywords, or give its class"
        ):
            self._unplayed = env = self._make()
        self.name = _name_of(env)
        try:
            self.translation = translate(env)
        except InputError as error:
            raise InputError(f"{self.name}: {error}") from None
        self.max_ticks = math.inf if _has_time_limit(env) else MAX_TICKS
        if max_ticks is not None:
            self.max_ticks = require_count("max_ticks", max_ticks)
        self.digest = digest_of(factory, self.max_ticks, win, loss)

    def __repr__(self) -> str:
        return f"GymGame({self.name!r})"

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process makes its own environment, which may be one that cannot be copied."""
        return GymGame, (self._factory, *self._arguments), {"digest": self.digest}

    @cached_property
    def copy_problem(self) -> str | None:
        """Why no planner can be given the true environment, if there is a reason."""
        way_out = "let it follow its spaces and the API of Gymnasium 1"
        with _blamed(f"{self.name} cannot be played", way_out):
            return copy_problem(self._make, self.translation)

    def reset(self, level: int = 0, seed: int = 0) -> "GymState":
        """On level 0, a seed from 0 to 2**31 starts as it does in Gymnasium."""
        seed = require_count("seed", seed, -(2**63), 2**63 - 1) % _SEEDS_A_LEVEL
        if require_count("level", level, least=0) not in self.levels:
            raise InputError(
                f"{self.name} has no level {level}; choose 0 for training seeds or 1 for held-out"
            )
        env = self._make() if self.copy_problem else copy_env(self._unplayed, None)
        return GymState(self, env, env.reset(seed=seed + int(level) * _SEEDS_A_LEVEL)[0])

    def _make(self) -> Any:
        env = self._factory()
        if not isinstance(env, gymnasium.Env):
            raise InputError(f"the factory returned {env!r:.60}; let it return a gymnasium.Env")
        if is_minigrid(env) and env.observation_space is env.unwrapped.observation_space:
            from minigrid.wrappers import FullyObsWrapper

            return FullyObsWrapper(env)
        return env


@contextmanager
def _blamed(what: str, way_out: str) -> Iterator[None]:
    """An error outside the user's own code has no traceback that would help them."""
    try:
        yield
    except Exception as error:
        if isinstance(error, InputError) or passed_users_code(error):
            raise
        cause = str(error).partition("\n")[0].partition(" was raised")[0]
        raise InputError(f"{what} ({type(error).__name__}: {cause:.200}); {way_out}") from None


def _name_of(env: Any) -> str:
    """With the plain keywords that differ from those of its registration."""
    if not (spec := env.unwrapped.spec):
        return type(env.unwrapped).__name__
    usual = gymnasium.registry.get(spec.id, spec).kwargs
    plain = (it for it in spec.kwargs.items() if isinstance(it[1], int | float | str))
    changed = (
        f"{key}-{without_folders(str(value))}" for key, value in plain if value != usual.get(key)
    )
    return re.sub(r"[^\w.-]", "-", "-".join([spec.id, *changed]))[:100]


def _has_time_limit(env: Any) -> bool:
    while isinstance(env, gymnasium.Wrapper):
        if isinstance(env, gymnasium.wrappers.TimeLimit):
            return True
        env = env.env
    return is_minigrid(env)


class GymState:
    def __init__(self, game: GymGame, env: Any, first: Any) -> None:
        self._game, self._env = game, env
        self.action_names = game.translation.space.actions
        self._seen = self._observation(first, 0, "NIL", 0.0, False, False)

    def step(self, action: str) -> None:
        """Play one action in place. An ended state stays as it is."""
        game, before, index = self._game, self._seen, index_of(action, self.action_names)
        if before.done:
            return
        shown, reward, terminated, truncated, _ = self._env.step(game.translation.actions[index])
        tick, score = before.tick + 1, before.score + float(reward)
        done = bool(terminated or truncated or tick >= game.max_ticks)
        name = self.action_names[index]
        self._seen = seen = self._observation(shown, tick, name, score, done, not terminated)
        if done and game.is_win(seen, reward):
            self._seen = replace(seen, outcome="win")
        elif done and game.is_loss(seen, reward):
            self._seen = replace(seen, outcome="loss")

    def copy(self, seed: int | None = None) -> Self:
        """Return a twin with the same random future, or with the one that `seed` draws."""
        if problem := self._game.copy_problem:
            raise InputError(f"{self._game.name}: {problem}; plan on a learned model instead")
        twin = object.__new__(type(self))
        twin.__dict__.update(self.__dict__)
        twin._env = copy_env(self._env, None if seed is None else seed % _SEEDS_A_LEVEL)
        return twin

    def observe(self, hidden: bool = False) -> Observation:
        return self._seen

    def to_text(self) -> str:
        return self._seen.to_text()

    def to_rgb(self, *, cell_size: int | None = None) -> np.ndarray:
        return self._seen.to_rgb(cell_size=cell_size)

    def _observation(
        self, shown: Any, tick: int, action: str, score: float, done: bool, cut: bool
    ) -> Observation:
        space, _, read = self._game.translation
        numbers, count = read(shown), len(space.gauges)
        sound = not count or (len(numbers) == count and abs(numbers).max() < MAX_MAGNITUDE)
        if not (sound and abs(score) < MAX_MAGNITUDE):
            raise InputError(
                f"{self._game.name}, tick {tick}: it shows {shown!r:.80} with a return of {score}; "
                "let it give finite numbers that fit its observation_space"
            )
        numbers.flags.writeable = False
        return Observation(
            tick=tick,
            last_action=action,
            actions=() if done else space.actions,
            score=score,
            done=done,
            truncated=done and cut,
            values=numbers if count else None,
            grid=None if count else numbers,
            space=space,
        )
