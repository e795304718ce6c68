"""A game or a model as a Gymnasium environment."""

import copy
from typing import Any, ClassVar, Self

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.utils.env_checker import data_equivalence

from fml.games.gymnasium.actions import checked_actions
from fml.games.gymnasium.starts import SEEDS, Starts
from fml.games.gymnasium.views import View
from fml_engine.contract.errors import InputError
from fml_engine.contract.observation import Observation
from fml_engine.contract.state import StateLike, copy_of


class Environment(gymnasium.Env):  # type: ignore[misc]
    """Action `i` is `action_names[i]`. The reward is the change of the score."""

    metadata: ClassVar[dict[str, Any]] = {"render_modes": ["rgb_array", "ansi"], "render_fps": 10}

    def __init__(
        self,
        starts: Starts,
        action_names: tuple[str, ...],
        view: View,
        max_ticks: int | None,
        render_mode: str | None,
    ) -> None:
        self._starts, self._view, self._max_ticks = starts, view, max_ticks
        self.levels, self.action_names, self.render_mode = starts.levels, action_names, render_mode
        self.action_space, self.observation_space = spaces.Discrete(len(action_names)), view.space
        self.channels = view.channels
        self._state: StateLike | None = None
        self._played: list[str] = []  # in this episode

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        """A copy shares the game and the model, which playing does not change."""
        memo |= {id(it): it for it in (self._starts, self._view)}
        twin = memo[id(self)] = object.__new__(type(self))
        game = None if self._starts.model else self._starts.game
        if self._state is None or (game and game.copy_problem):
            twin.__setstate__(copy.deepcopy(self.__getstate__(), memo))
        else:
            memo[id(self._state)], memo[id(self._seen)] = copy_of(self._state, None), self._seen
            memo[id(self._played)] = self._played.copy()
            twin.__dict__.update(copy.deepcopy(self.__dict__, memo))
        return twin

    def __getstate__(self) -> dict[str, Any]:
        """A state may hold handles of its process, so the episode's seed and actions stand in."""
        shown = None if self._state is None else self._view.show(self._seen)
        return self.__dict__ | {"_state": None, "_seen": None, "shown": shown}

    def __setstate__(self, attributes: dict[str, Any]) -> None:
        shown = attributes.pop("shown")
        self.__dict__.update(attributes)
        if shown is None:
            return
        self._state = self._starts.state(self._level, self._seed)
        for action in self._played:
            self._state.step(action)
        self._seen = self._state.observe()
        if not data_equivalence(shown, self._view.show(self._seen), exact=True):
            raise InputError(
                "the episode goes differently when its actions are played again, so it cannot "
                "be restored; let the game or model draw its random numbers from its seed"
            )

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """The level is drawn, unless it is given as `options={"level": 3}`."""
        super().reset(seed=seed)
        drawn = self.levels[self.np_random.integers(len(self.levels))]
        level = self.levels[self._starts.place_of((options or {}).get("level", drawn))]
        self._level, self._seed, self._played = level, int(self.np_random.integers(SEEDS)), []
        self._state = self._starts.state(level, self._seed)
        self._seen = self._state.observe()
        return self._view.show(self._seen), self._info(self._seen)

    def step(self, action: int) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        if self._state is None:
            raise gymnasium.error.ResetNeeded("call reset before step")
        self._played.append(
            self.action_names[checked_actions(action, (), len(self.action_names)).item()]
        )
        self._state.step(self._played[-1])
        before, seen = self._seen, self._state.observe()
        self._seen, terminated = seen, seen.done and not seen.truncated
        ticks = max(seen.tick, len(self._played))  # a user's state need not count them
        cut = self._max_ticks is not None and ticks >= self._max_ticks
        truncated = not terminated and (seen.truncated or cut)
        reward = seen.score - before.score
        return self._view.show(seen), reward, terminated, truncated, self._info(seen)

    def render(self) -> np.ndarray | str | None:
        if self._state is None:
            raise gymnasium.error.ResetNeeded("call reset before render")
        return self._view.render(self._seen, self.render_mode)

    def close(self) -> None:
        """Dropping the state closes an environment behind it."""
        self._state = None

    def _info(self, seen: Observation) -> dict[str, Any]:
        facts = {"outcome": seen.outcome, "health": seen.health, "resources": dict(seen.resources)}
        return {"level": self._level, "action_mask": self._mask(seen), **facts}

    def _mask(self, seen: Observation) -> np.ndarray:
        """Waiting is always legal. An ended state takes any action, and stays as it is."""
        legal = self.action_names if seen.done else ("NIL", *seen.actions)
        return np.array([name in legal for name in self.action_names], np.int8)
