"""The diagnosis of a model of values or of a grid. With no avatar known, every value counts."""

from collections.abc import Callable, Hashable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fml.diagnosis.errors import (
    ENDING,
    SCORE,
    Compare,
    Concern,
    Error,
    Examiner,
    Step,
    ending_error,
    ending_of,
    missing_ending,
    score_error,
)
from fml.diagnosis.findings import Cause, Difference
from fml.models.core.state import AnyModelState
from fml.models.custom import AnyModel
from fml.models.objects.reasons import Reasons
from fml.models.objects.state import ObjectDynamics
from fml.models.tracked.state import TrackedState
from fml.models.views import grid_state, object_view, reader_of
from fml_datasets.arrays.episode import ArrayEpisode, joint_space
from fml_datasets.dataset import Dataset
from fml_engine.contract.errors import InputError
from fml_engine.contract.observation import Observation, space_of
from fml_engine.contract.space import Space
from fml_engine.contract.state import Game

Numbers = NDArray[np.float64]
_ROUNDING = 1e-6
_MOST_RULES = 4


class _Comparison(NamedTuple):
    """A topic is the index of a sensor or a cell, the score, or the ending."""

    tolerances: Numbers  # [sensors or cells]
    score_tolerance: float
    before: Observation
    after: Observation
    read: Callable[[Observation], Observation]  # which these two have been through

    def differing(self, guess: Observation) -> set[Hashable]:
        guess = self.read(guess)
        distances = abs(self._numbers(guess) - self._numbers(self.after))
        topics: set[Hashable] = set(np.flatnonzero(distances > self.tolerances).tolist())
        if abs(guess.score - self.after.score) > self.score_tolerance:
            topics.add(SCORE)
        return topics | {ENDING} if ending_of(guess) != ending_of(self.after) else topics

    def errors(self, predicted: Observation) -> list[Error]:
        topics, step = (
            self.differing(predicted),
            Step(self.before, self.after, self.read(predicted)),
        )
        old, real, ours = map(self._numbers, step)
        errors = [ending_error(self.after, predicted)] if ENDING in topics else []
        for index in sorted(it for it in topics if isinstance(it, int)):
            words = self._words(index, ours[index], real[index])
            errors.append(Error(index, words, Concern.TOUCH, bool(old[index] == real[index])))
        return [*errors, score_error(step, Concern.TOUCH)] if SCORE in topics else errors

    def _words(self, index: int, ours: float, real: float) -> Difference:
        space = space_of(self.after)
        if self.after.grid is None:
            sensor = space.sensors[index]
            return Difference(sensor.name, sensor.word(ours), sensor.word(real), None)
        row, column = divmod(index, self.after.grid.shape[1])
        return Difference("cell", space.symbol(int(ours)), space.symbol(int(real)), (column, row))

    def _numbers(self, seen: Observation) -> Numbers:
        numbers = _flat(seen)
        if numbers.size != self.tolerances.size:
            raise InputError(
                f"the model does not predict the {self.tolerances.size:,} values or cells that "
                "the game shows; give the game that it was made for"
            )
        return space_of(self.after).converted(numbers, seen.space) if seen.space else numbers


class ArrayExaminer(Examiner):
    def __init__(self, model: AnyModel) -> None:
        self._data, self._view, self._reader = model.data_, object_view(model), reader_of(model)
        if self._reader:
            self._data = Dataset(map(self._reader.episode, self._data.episodes))

    def _read(self, seen: Observation) -> Observation:
        """A screen is judged by its sprites."""
        return self._reader.observation(seen) if self._reader else seen

    def board(self, seen: Observation) -> str:
        return self._read(seen).to_text()

    def comparing(self, episode: ArrayEpisode) -> Compare:
        """A number with fractions may be off by its mean change in a tick of the episode."""
        states = episode.states.reshape(len(episode) + 1, -1)
        tolerances = _tolerance(np.diff(states, axis=0))
        score, read = float(_tolerance(episode.rewards)), self._read
        return lambda before, after: _Comparison(tolerances, score, read(before), read(after), read)

    def position(self, seen: Observation) -> Hashable:
        return _flat(seen).tobytes()

    def course(self, seen: Observation) -> Hashable:
        return ending_of(seen)

    def ran_out_of_time(self, game: Game, episode: ArrayEpisode) -> bool:
        return episode.truncated

    def missing(self, step: Step, errors: Sequence[Error]) -> tuple[Cause, str] | None:
        if (step := Step(*map(self._read, step))).before.grid is not None:
            if symbols := self._unseen_symbols(step, errors):
                return "unseen type", f"the symbol {symbols[0]}"
            lacks = []
        else:
            lacks = self._unseen_values(step, errors)[:1]
        if step.after.last_action not in self._training[2]:
            lacks = [f"the action {step.after.last_action}"]
        lacks += missing_ending(self._data, step.after, errors)
        return ("never seen in training", ", nor ".join(lacks)) if lacks else None

    def rules(self, state: AnyModelState, step: Step, errors: Sequence[Error]) -> list[str]:
        """Only a model of tracked objects traces which rules fire. Those with effects go first."""
        inner = grid_state(state)
        if not (self._view and isinstance(inner, TrackedState)):
            return []
        tracking, cells = (
            self._view.tracking,
            [it.topic for it in errors if isinstance(it.topic, int)],
        )
        subjects = {"game" if it.topic == ENDING else it.topic for it in errors}
        real, ours = (np.take(np.asarray(self._read(it).grid), cells) for it in step[1:])
        for layer in tracking.layers if cells else ():
            if ((real & layer.mask == layer.value) != (ours & layer.mask == layer.value)).any():
                subjects |= {tracking.types[layer.type].name, tracking.types[layer.type].category}
        uses = self._reasons(inner, step.after.last_action)
        about = (it for it in uses if subjects & {name.strip() for name in it.subject.split(",")})
        return list(map(str, sorted(about, key=lambda it: (it.idle, uses[it]))[:_MOST_RULES]))

    @cached_property
    def _reasons(self) -> Reasons:
        assert self._view
        assert isinstance(self._view.model.dynamics_, ObjectDynamics)
        return Reasons(self._view.model.dynamics_)

    @cached_property
    def _training(self) -> tuple[Space, Numbers, NDArray[np.str_]]:
        """The space of the training data, and each transition's first values and action."""
        episodes = self._data.episodes
        space = joint_space(episodes)
        values = [space.converted(it.states[:-1], it.space) for it in episodes if space.sensors]
        actions = [np.array(it.space.actions)[it.actions] for it in episodes]
        return space, np.concatenate(values or [np.zeros(0)]), np.concatenate(actions)

    def _unseen_symbols(self, step: Step, errors: Sequence[Error]) -> list[str]:
        """Name the new symbols in and around the wrong cells, or else the changed ones, or any."""
        old, real = np.asarray(step.before.grid), np.asarray(step.after.grid)
        cells = [it.words.cell for it in errors if it.words.cell] or np.argwhere((old != real).T)
        near = np.full(old.shape, not len(cells))
        for column, row in cells:
            near[max(row - 1, 0) : row + 2, max(column - 1, 0) : column + 2] = True
        known = np.concatenate([np.unique(it.states) for it in self._data.episodes])
        unseen = np.setdiff1d([old[near], real[near]], known)
        return [space_of(step.before).symbol(int(it)) for it in unseen]

    def _unseen_values(self, step: Step, errors: Sequence[Error]) -> list[str]:
        """Name the values outside those of training, and wrong whole ones new to the action."""
        space, states, actions = self._training
        values = space.converted(_flat(step.before), space_of(step.before))
        action = step.after.last_action
        wrong, lacks = {it.words.subject for it in errors}, []
        for sensor, value, column in zip(space.sensors, values, states.T, strict=True):
            words = f"{sensor.name} at {sensor.word(value)}"
            if not column.min() <= value <= column.max():
                lacks.append(words)
            elif sensor.name in wrong and (column == np.rint(column)).all():
                tried = column[actions == action]
                lacks += [] if value in tried else [f"the action {action} with {words}"]
        return lacks


def _flat(seen: Observation) -> Numbers:
    return np.ravel(np.asarray(seen.grid if seen.values is None else seen.values, float))


def _tolerance(changes: Numbers) -> Numbers:
    is_whole = (changes == np.rint(changes)).all(axis=0)
    return np.where(is_whole, 0, abs(changes).mean(axis=0)) + _ROUNDING
