"""A Gymnasium environment behind the contract of a game."""

import copy
import math
import random
import warnings
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import gymnasium

from fml_engine.contract.custom import passed_users_code
from fml_engine.contract.errors import InputError, require_count
from fml_engine.contract.observation import Observation
from fml_engine.contract.seeds import require_seed
from fml_engine.contract.space import MAX_MAGNITUDE
from fml_engine.contract.state import Game, Observable, index_of
from fml_engine.gym.actions import Choices
from fml_engine.gym.copying import layers_of
from fml_engine.gym.identity import digest_of, name_of
from fml_engine.gym.leases import Lease, Maker
from fml_engine.gym.minigrid import is_minigrid
from fml_engine.gym.noise import SensorNoise, require_noise
from fml_engine.gym.outcomes import Condition, make_predicate
from fml_engine.gym.spaces import allowed, translate
from fml_engine.gym.trials import copy_problem
from fml_engine.gym.warming import WrapperState, warm_up

MAX_TICKS = 500
_FOLLOW = "let it follow its spaces and the API of Gymnasium 1"
_SEEDS_A_LEVEL = 2**31  # many environments take no seed from 2**32 on
_NOISE_SAMPLE = 500  # observations of random play, which scale the noise


class GymGame(Game):
    """Its two levels are one environment on disjoint seeds: 0 for training, 1 for testing."""

    levels = 0, 1
    split = "seeds"
    is_environment = True
    description = "A Gymnasium environment."
    noise: SensorNoise | None = None

    def __init__(
        self,
        factory: Callable[[], Any],
        max_ticks: int | None,
        win: Condition,
        loss: Condition,
        action_choices: Choices = None,
        sensor_noise: float | None = None,
    ) -> None:
        choices, level = action_choices, 0 if sensor_noise is None else require_noise(sensor_noise)
        self._factory, self._arguments = factory, (max_ticks, win, loss, choices)
        self.is_win, self.is_loss = make_predicate("win", win), make_predicate("loss", loss)
        with _as_input_error(
            "the environment cannot be made", "correct its name or keywords, or give its class"
        ):
            self._maker = Maker(factory)
            lease = self._maker()
        with lease:
            self._describe(lease.env, max_ticks, choices)
        cut = () if choices is None else self.translation.space.actions
        noisy = ("sensor_noise", level) if level else ()
        self.digest = digest_of(self._maker, factory, self.max_ticks, win, loss, *cut, *noisy)
        if level:
            self._add_noise(level)

    def _describe(self, env: Any, max_ticks: int | None, choices: Choices) -> None:
        self.name = name_of(env, self._factory, choices)
        try:
            with _as_input_error("it cannot be played", _FOLLOW):
                self.translation = translate(env, choices=choices)
        except InputError as error:
            raise InputError(f"{self.name}: {error}") from None
        self.max_ticks = math.inf if _has_time_limit(env) else MAX_TICKS
        self.has_chosen_limit = max_ticks is not None
        if max_ticks is not None:
            self.max_ticks = require_count("max_ticks", max_ticks)

    def _add_noise(self, level: float) -> None:
        sample, rng = list[Any](), random.Random(0)
        with self._playing():
            while len(sample) < _NOISE_SAMPLE:
                state = self.reset(seed=len(sample))
                while len(sample) < _NOISE_SAMPLE:
                    if (seen := state.observe()).screen is not None:
                        raise InputError(f"{self.name} shows a screen; leave out sensor_noise")
                    sample.append(seen.grid if seen.values is None else seen.values)
                    if seen.done:
                        break
                    state.step(rng.choice(seen.actions))
        self.noise = SensorNoise(level, self.translation.space, sample)
        self.name += f"-sensor_noise-{level:g}"

    def __repr__(self) -> str:
        return f"GymGame({self.name!r})"

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process makes its own environment, which may be one that cannot be copied."""
        state = {"digest": self.digest, "name": self.name, "noise": self.noise}
        return GymGame, (self._factory, *self._arguments), state

    @cached_property
    def copy_problem(self) -> str | None:
        """Why no planner can be given the true environment, if there is a reason."""
        with self._playing():
            return copy_problem(self._make, self.translation)

    def reset(self, level: int = 0, seed: int = 0) -> "GymState":
        """On level 0, a seed from 0 to 2**31 starts as it does in Gymnasium."""
        seed = require_seed(seed) % _SEEDS_A_LEVEL
        if require_count("level", level, least=0) not in self.levels:
            raise InputError(
                f"{self.name} has no level {level}; choose 0 for training seeds or 1 for held-out"
            )
        return GymState(self, self._make(), seed + int(level) * _SEEDS_A_LEVEL)

    def _make(self) -> Lease:
        wrapper_state, lease = self._wrapper_state, self._maker()
        wrapper_state.restore(lease.env)
        return lease

    @cached_property
    def _wrapper_state(self) -> WrapperState:
        with self._playing(), self._maker() as lease:
            return warm_up(lease.env, self.translation)

    def _playing(self) -> AbstractContextManager[None]:
        return _as_input_error(f"{self.name} cannot be played", _FOLLOW)


@contextmanager
def _as_input_error(what: str, way_out: str) -> Iterator[None]:
    """Turn an error into an `InputError`, unless its traceback passes the user's own code."""
    try:
        yield
    except Exception as error:
        if isinstance(error, InputError) or passed_users_code(error):
            raise
        cause = str(error).partition("\n")[0].partition(" was raised")[0]
        raise InputError(f"{what} ({type(error).__name__}: {cause:.200}); {way_out}") from None


def _has_time_limit(env: Any) -> bool:
    limit = gymnasium.wrappers.TimeLimit
    return is_minigrid(env) or any(isinstance(it, limit) for it in layers_of(env))


class GymState(Observable):
    def __init__(self, game: GymGame, lease: Lease, seed: int) -> None:
        self._game, self.action_names = game, game.translation.space.actions
        self._lease: Lease | None = lease  # given up when the episode ends
        shown, info = lease.env.reset(seed=seed)
        self._noise_seed = seed
        self._show(self._observation(shown, self._legal(lease.env, info), 0, "NIL", 0.0, False))

    def step(self, action: str) -> None:
        """Play one action in place. An ended state stays as it is."""
        game, before, index = self._game, self._seen, index_of(action, self.action_names)
        if self._lease is None:
            return
        env = self._lease.env
        shown, reward, terminated, truncated, info = env.step(game.translation.actions[index])
        tick, score = before.tick + 1, before.score + float(reward)
        done = bool(terminated or truncated or tick >= game.max_ticks)
        if done and not (terminated or truncated or game.has_chosen_limit):
            warnings.warn(
                f"{game.name} states no time limit, so fml cuts its episodes, and their returns, "
                f"at {MAX_TICKS} ticks; set another limit with --max-ticks or max_ticks=",
                stacklevel=1,
            )
        name, legal = self.action_names[index], () if done else self._legal(env, info)
        seen = self._observation(shown, legal, tick, name, score, not terminated)
        if done:
            self._lease = None
        if done and game.is_win(seen, reward):
            seen = replace(seen, outcome="win")
        elif done and game.is_loss(seen, reward):
            seen = replace(seen, outcome="loss")
        self._show(seen)

    def copy(self, seed: int | None = None) -> Self:
        """Return a twin with the same random future, or with the one that `seed` draws."""
        if problem := self._game.copy_problem:
            raise InputError(f"{self._game.name}: {problem}; plan on a learned model instead")
        twin: Self = copy.copy(self)
        if seed is not None:
            twin._noise_seed = seed % _SEEDS_A_LEVEL
        if self._lease:
            twin._lease = self._lease.copy(None if seed is None else seed % _SEEDS_A_LEVEL)
        return twin

    def observe(self, hidden: bool = False) -> Observation:
        return self._seen

    def _show(self, seen: Observation) -> None:
        """Keep what `observe` is to return: the true observation, with any sensor noise."""
        if noise := self._game.noise:
            part = "grid" if seen.values is None else "values"
            noisy: Any = noise.added_to(getattr(seen, part), self._noise_seed, seen.tick)
            seen = replace(seen, **{part: noisy})
        self._seen = seen

    def _legal(self, env: Any, info: Any) -> tuple[str, ...]:
        places = allowed(env.action_space, self._game.translation.actions, info)
        return tuple(self.action_names[it] for it in places)

    def _observation(
        self, shown: Any, legal: tuple[str, ...], tick: int, action: str, score: float, cut: bool
    ) -> Observation:
        """Only an ended episode has no legal action."""
        space = self._game.translation.space
        (numbers, resources, screen), count = self._game.translation.read(shown), len(space.sensors)
        sound = not count or (len(numbers) == count and abs(numbers).max() < MAX_MAGNITUDE)
        if not (sound and all(abs(it) < MAX_MAGNITUDE for it in (score, *resources.values()))):
            raise InputError(
                f"{self._game.name}, tick {tick}: it shows {shown!r:.80} with a return of {score}; "
                "let it give finite numbers that fit its observation_space"
            )
        numbers.flags.writeable = False
        return Observation(
            tick=tick,
            last_action=action,
            actions=legal,
            score=score,
            done=not legal,
            truncated=cut and not legal,
            values=numbers if count else None,
            grid=None if count else numbers,
            screen=screen,
            resources=resources,
            space=space,
        )
