"""Learn while playing: refit a model after it was surprised (Dockhorn, 2020)."""

import copy
from collections.abc import Callable
from itertools import islice

import numpy as np

from fml.agents.result import Result, count_algorithms
from fml.models.core.state import AnyModelState
from fml.models.following import ending, samples
from fml.models.model import Model
from fml_datasets.dataset import Dataset, shows_fluents
from fml_datasets.episode import Episode
from fml_datasets.recorder import start_recording
from fml_engine.contract.errors import InputError
from fml_engine.contract.observation import Observation
from fml_engine.contract.seeds import derive_seed
from fml_engine.contract.state import Game, observe_all
from fml_search.planner import Planner

_DRAWS = 200
_UNLIKELY = 0.05  # for one action in one state to have had the same result every time
_LONG_RUN = 16  # of equal results, after which any other that the model draws is in doubt
_FIRST_PAUSE = 10  # ticks of play between the first two refits; each later pause is twice as long
_LONGEST_PAUSE = 1_280

Runs = dict[tuple[bytes, str], tuple[object, int]]  # by state and action: a result, and how often


class OnlineLearner:
    """Plays episodes in turn, each on what the earlier ones taught. The given model stays as it is.

    Pauses are counted in ticks, so the machine's speed decides nothing.
    """

    def __init__(self, model: Model) -> None:
        if shows_fluents(model.data_):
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
        state = game.reset(level, seed)
        recorder = start_recording(game, level, seed, "learning", observe_all(state))
        if self._surprised:  # perhaps by the last episode's end, which is the thing to learn
            self._refit(self.played)
        seen = state.observe()
        guess: AnyModelState = self._model.start(seen, seed=seed, exploring=True)
        planner.reset()
        actions, algorithms, runs = [], [], Runs()
        while not seen.done:
            actions.append(planner.act(guess))
            algorithms.append(getattr(planner, "algorithm", None))
            state.step(actions[-1])
            recorder.add(observe_all(state))
            before, seen, self._wait = seen, state.observe(), self._wait - 1
            self._surprised |= _is_unlikely_run(runs, guess, before, seen, seed)
            self._surprised = self._surprised or is_surprise(guess, seen, seed)
            if self._surprised and self._wait <= 0 and not seen.done:
                so_far = recorder.finish()
                self._refit(self.played + Dataset([so_far]))
                guess = _before_last_tick(self._model, so_far)
                planner.reset()  # its tree holds states of the old model
            guess.follow(actions[-1], seen)
            if progress:
                progress(len(actions), 0)
        self.played += Dataset([recorder.finish()])
        played = seen.outcome, seen.score, tuple(actions)
        return Result(level, seed, *played, algorithms=count_algorithms(algorithms))

    def _refit(self, played: Dataset) -> None:
        """Start from the given model, so that an unfinished episode is never learned twice."""
        self._model = copy.copy(self._given).update(played)
        self.refits += 1
        self._surprised = False
        self._wait, self._pause = self._pause, min(2 * self._pause, _LONGEST_PAUSE)


def is_surprise(guess: AnyModelState, seen: Observation, seed: int) -> bool:
    """Tell whether the model gave practically no chance to what became of the player."""
    real = _fortunes(seen, not seen.done)
    if _fortunes(guess.predict(seen.last_action), not seen.done) == real:
        return False
    draws = samples(guess, seen.last_action, _DRAWS, derive_seed(seed, "surprise", seen.tick))
    return all(_fortunes(it, not seen.done) != real for it in draws)


def _is_unlikely_run(
    runs: Runs, guess: AnyModelState, before: Observation, seen: Observation, seed: int
) -> bool:
    """A planner repeats for ever what its model says may pay, though no one failure surprises."""
    numbers = before.grid if before.values is None else before.values
    if numbers is None or seen.done:
        return False
    key, real = (np.asarray(numbers).tobytes(), seen.last_action), _fortunes(seen, True)
    last, count = runs.get(key, (real, 0))
    runs[key] = real, (count := count + 1 if last == real else 1)
    if count < 2 or count & (count - 1):  # it looks whenever a run has doubled
        return False
    draws = samples(guess, seen.last_action, _DRAWS, derive_seed(seed, "run", seen.tick))
    share = sum(_fortunes(it, True) == real for it in draws) / _DRAWS
    return share**count < _UNLIKELY or (share < 1 and count >= _LONG_RUN)


def _fortunes(seen: Observation, with_actions: bool) -> object:
    """Other objects are left out: with many of them moving at random, no draw would be right."""
    if (
        not len(seen.objects)
        and (numbers := seen.grid if seen.values is None else seen.values) is not None
    ):
        whole = numbers[numbers == numbers.round()]  # a real value is never met exactly
        legal = set(seen.actions) if with_actions else None
        return whole.tolist(), legal, seen.done and not seen.truncated, ending(seen)
    avatars = [
        (name, sorted(seen.objects[seen.objects["type"] == kind][["x", "y"]].tolist()))
        for kind, name in enumerate(seen.type_names)
        if seen.categories[kind] == "avatar"
    ]
    places = {name: where for name, where in avatars if where}
    return places, round(seen.score, 6), seen.health, seen.resources, ending(seen)


def _before_last_tick(model: Model, episode: Episode) -> AnyModelState:
    """Follow from the start, which gives each object its age and its last moves."""
    observations = islice(episode.observations(), len(episode))
    guess = model.start(next(observations), seed=episode.origin.seed, exploring=True)
    for seen in observations:
        guess.follow(seen.last_action, seen)
    return guess
