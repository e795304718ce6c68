"""Online learning: refit a model while playing, after it mispredicts (Dockhorn, 2020).

A transition is a *surprise* if neither the model's likeliest prediction nor any of 200 samples
matches it. In a world of values or a grid, so is a streak of n equal results of one action in one
state, if the model gives that result a probability p with `p**n < 0.05`, or `p < 1` and `n >= 16`.

After a surprise the model is refitted on its training data and all that was played. Refits back
off: the least pause between two starts at 10 ticks and doubles up to 1,280. Pauses are counted in
ticks, so results do not depend on the machine's speed.
"""

import copy
from collections.abc import Callable
from itertools import islice

import numpy as np

from fml.agents.result import Result, count_algorithms
from fml.models.core.state import AnyModelState
from fml.models.following import ending, samples
from fml.models.model import Model
from fml_datasets.dataset import Dataset
from fml_datasets.episode import Episode
from fml_datasets.kinds import start_recording
from fml_engine.contract.board import avatars_of
from fml_engine.contract.errors import InputError
from fml_engine.contract.observation import Observation
from fml_engine.contract.seeds import derive_seed
from fml_engine.contract.state import Game, observe_all
from fml_search.base import Planner

_SAMPLES = 200
_UNLIKELY = 0.05  # the probability under which a streak is a surprise
_LONG_STREAK = 16  # from this length on, a streak is a surprise unless the model is sure of it
_FIRST_PAUSE = 10  # ticks of play between the first two refits; each later pause is twice as long
_LONGEST_PAUSE = 1_280

Streaks = dict[tuple[bytes, str], tuple[object, int]]  # by state and action: result, length


class OnlineLearner:
    """Plays episodes in turn, each with a model that has learned from the earlier ones.

    The given model stays as it is. `played` collects the episodes, with which it can be updated.
    """

    def __init__(self, model: Model) -> None:
        if model.data_.kind == "fluents":
            raise InputError("a model of a GDL game does not learn in play; collect more and refit")
        self.played = Dataset()
        self.refits = 0
        self._given = self._model = model
        self._surprised = False  # since the last refit
        self._pause, self._wait = _FIRST_PAUSE, 0

    def play(
        self,
        game: Game,
        planner: Planner,
        level: int,
        seed: int,
        progress: Callable[[int, int], None] | None = None,
    ) -> Result:
        """Play one episode, refitting after surprises, and add it to `played`."""
        state = game.reset(level, seed)
        recorder = start_recording(game, level, seed, "learning", observe_all(state))
        if self._surprised:  # left over from the last episode, perhaps from its very end
            self._refit(self.played)
        seen = state.observe()
        model_state: AnyModelState = self._model.start(seen, seed=seed, exploring=True)
        planner.reset()
        actions, algorithms, streaks = [], [], Streaks()
        while not seen.done:
            actions.append(planner.act(model_state))
            algorithms.append(getattr(planner, "algorithm", None))
            state.step(actions[-1])
            recorder.add(observe_all(state))
            before, seen, self._wait = seen, state.observe(), self._wait - 1
            self._surprised |= _is_unlikely_streak(streaks, model_state, before, seen, seed)
            self._surprised = self._surprised or is_surprise(model_state, seen, seed)
            if self._surprised and self._wait <= 0 and not seen.done:
                so_far = recorder.finish()
                self._refit(self.played + Dataset([so_far]))
                model_state = _before_last_tick(self._model, so_far)
                planner.reset()  # its tree holds states of the old model
            model_state.follow(actions[-1], seen)
            if progress:
                progress(len(actions), 0)
        self.played += Dataset([recorder.finish()])
        played = seen.outcome, seen.score, tuple(actions)
        return Result(level, seed, *played, algorithms=count_algorithms(algorithms))

    def _refit(self, played: Dataset) -> None:
        """Update a copy of the given model, so that no unfinished episode is learned twice."""
        self._model = copy.copy(self._given).update(played)
        self.refits += 1
        self._surprised = False
        self._wait, self._pause = self._pause, min(2 * self._pause, _LONGEST_PAUSE)


def is_surprise(model_state: AnyModelState, seen: Observation, seed: int) -> bool:
    """Tell whether the model gives next to no probability to its step to `seen`."""
    action, real = seen.last_action, _player_view(seen, not seen.done)
    if _player_view(model_state.predict(action), not seen.done) == real:
        return False
    sampled = samples(model_state, action, _SAMPLES, derive_seed(seed, "surprise", seen.tick))
    return all(_player_view(it, not seen.done) != real for it in sampled)


def _is_unlikely_streak(
    streaks: Streaks, model_state: AnyModelState, before: Observation, seen: Observation, seed: int
) -> bool:
    """Add a transition to `streaks`, and tell whether its streak is unlikely in the model.

    Without this test, a planner would repeat for ever an action that its model says may pay, since
    no single failure is a surprise.
    """
    if (numbers := _array_of(before)) is None or seen.done:
        return False
    key, real = (np.asarray(numbers).tobytes(), seen.last_action), _player_view(seen, True)
    last, count = streaks.get(key, (real, 0))
    streaks[key] = real, (count := count + 1 if last == real else 1)
    if count < 2 or count & (count - 1):  # test only at lengths 2, 4, 8, ...
        return False
    sampled = samples(model_state, seen.last_action, _SAMPLES, derive_seed(seed, "run", seen.tick))
    probability = sum(_player_view(it, True) == real for it in sampled) / _SAMPLES
    return probability**count < _UNLIKELY or (probability < 1 and count >= _LONG_STREAK)


def _player_view(seen: Observation, with_actions: bool) -> object:
    """Return the part of an observation that a prediction must match.

    Of objects only avatars count: with many others moving at random, no sample would be right.
    Of values or a grid only whole numbers count, since a real value is never met exactly.
    """
    if not len(seen.objects) and (numbers := _array_of(seen)) is not None:
        whole = numbers[numbers == numbers.round()]
        legal = set(seen.actions) if with_actions else None
        return whole.tolist(), legal, seen.done and not seen.truncated, ending(seen)
    avatars = avatars_of(seen)[["type", "x", "y"]].tolist()
    places = sorted((seen.type_names[number], x, y) for number, x, y in avatars)
    return places, round(seen.score, 6), seen.health, seen.resources, ending(seen)


def _array_of(seen: Observation) -> np.ndarray | None:
    return seen.grid if seen.values is None else seen.values


def _before_last_tick(model: Model, episode: Episode) -> AnyModelState:
    """Return the model's state before the last step. Replaying restores ages and last moves."""
    observations = islice(episode.observations(), len(episode))
    model_state = model.start(next(observations), seed=episode.origin.seed, exploring=True)
    for seen in observations:
        model_state.follow(seen.last_action, seen)
    return model_state
