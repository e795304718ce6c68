"""Predict one step from every tick of some episodes of arrays, and `HORIZON` from every tenth."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from fml.evaluation.metrics import HORIZON
from fml.models.arrays.state import ArrayState
from fml.models.custom import AnyModel
from fml_datasets.arrays.episode import ArrayEpisode
from fml_engine.contract.errors import InputError
from fml_engine.contract.observation import Observation, differing_resources
from fml_engine.contract.space import Space


class Batch:
    """Episodes with one space and one shape of state, end to end.

    `states` is [frames, values or cells], as `space` orders them. The others are [ticks]. A tick
    starts at a place in `states`. It is near if its next state is known, and far if it is a tenth
    and the state `HORIZON` ticks later is known.
    """

    def __init__(self, episodes: Sequence[ArrayEpisode], space: Space) -> None:
        self.episodes, self.space, self.given = episodes, space, episodes[0].space
        self.shown = np.concatenate([it.states for it in episodes])
        self.states = (
            space.converted(self.shown, self.given).reshape(len(self.shown), -1).astype(float)
        )
        lengths = np.array(list(map(len, episodes)))
        self.episode_of = np.repeat(np.arange(len(episodes)), lengths)
        self.starts = np.arange(lengths.sum()) + self.episode_of
        self.ticks = np.arange(lengths.sum()) - (np.cumsum(lengths) - lengths)[self.episode_of]
        left = lengths[self.episode_of] - self.ticks
        self.is_near = ~np.isnan(self.states[self.starts + 1, 0])
        self.is_far = (self.ticks % HORIZON == 0) & (left >= HORIZON)
        self.is_far[self.is_far] = self.is_near[np.flatnonzero(self.is_far) + HORIZON - 1]
        self.ends = (left == 1) & np.array([it.terminated for it in episodes])[self.episode_of]
        self.rewards = np.concatenate([it.rewards for it in episodes])


class Predictions(NamedTuple):
    near: np.ndarray  # [ticks, values or cells]
    far: np.ndarray  # [ticks that are far, values or cells]
    rewards: np.ndarray  # [ticks]
    ends: np.ndarray  # [ticks], of flags
    held: np.ndarray  # [ticks, 2]: the values beside a grid are right, and they have not changed


def predict(model: AnyModel, batch: Batch) -> Predictions:
    """A model of values or of cells that has no memory takes all ticks in one call."""
    state = model.start(next(batch.episodes[0].observations()))
    is_plain = not any(it.resources or _plays_illegally(it) for it in batch.episodes)
    if not (isinstance(state, ArrayState) and is_plain and state.can_read(batch.shown)):
        parts = (_follow(model, it, batch) for it in batch.episodes)
        return Predictions(*map(np.concatenate, zip(*parts, strict=True)))
    names, played = batch.given.actions, np.concatenate([it.actions for it in batch.episodes])
    numbers = np.zeros(len(names), np.int64)
    for action in np.unique(played):
        numbers[action] = state.action_index(names[action])
    actions, tenths = numbers[played], np.flatnonzero(batch.is_far)
    near, rewards, ends = state.predict_from(
        batch.shown[batch.starts], batch.given, actions[:, None]
    )
    sequences = actions[tenths[:, None] + np.arange(HORIZON)]
    far = state.predict_from(batch.shown[batch.starts[tenths]], batch.given, sequences)[0]
    own = state.observe().space
    near, far = (_in_order(it, own, batch) for it in (near, far))
    return Predictions(near, far, rewards, ends, np.ones((len(ends), 2), bool))


def _plays_illegally(episode: ArrayEpisode) -> bool:
    if episode.legal is None:
        return False
    return bool(
        ((episode.legal[:-1] >> episode.actions & 1 == 0) & (episode.legal[:-1] != 0)).any()
    )


def _follow(model: AnyModel, episode: ArrayEpisode, batch: Batch) -> Predictions:
    known = len(episode) - bool(np.isnan(episode.states[-1]).any())
    actions = [episode.space.actions[it] for it in episode.actions]
    near, far, rewards, held, state = [], [], [], [], None
    for tick, seen in zip(range(len(episode)), episode.observations(), strict=False):
        if state is None:
            state = model.start(seen)
        else:
            state.follow(seen.last_action, seen)
        near.append(predicted := state.predict(actions[tick]))
        rewards.append(predicted.score - seen.score)
        if episode.resources:
            later = replace(seen, resources=episode.resources_at(tick + 1))
            held.append([not differing_resources(it, later) for it in (predicted, seen)])
        if tick % HORIZON == 0 and tick + HORIZON <= known:
            far.append(state.predict(*actions[tick : tick + HORIZON]))
    return Predictions(
        as_array(near, batch),
        as_array(far, batch),
        np.array(rewards, float),
        np.array([it.done and not it.truncated for it in near], bool),
        np.array(held or [[True, True]] * len(near), bool),
    )


def as_array(predictions: list[Observation], batch: Batch) -> np.ndarray:
    """Return `[predictions, values or cells]`, ordered as the batch's `states` are."""
    if not predictions:
        return batch.states[:0]
    rows = [np.ravel(it.grid if it.values is None else it.values) for it in predictions]  # type: ignore[arg-type]
    is_even = len(set(map(len, rows))) == 1 and all(it.dtype != object for it in rows)
    return _in_order(
        np.array(rows, float) if is_even else np.zeros((0, 0)), predictions[0].space, batch
    )


def _in_order(rows: np.ndarray, named: Space | None, batch: Batch) -> np.ndarray:
    """Return `[predictions, values or cells]` in the order of the batch's `states`.

    A user's model that names no sensors keeps the order in which it was given them.
    """
    known, width = {it.name for it in named.sensors} if named else set(), batch.states.shape[1]
    extra = [it.name for it in batch.given.sensors if it.name not in known]
    if known and extra and len(known) < width:
        way_out = "map or ignore its column with --column, as for the fit"
        raise InputError(f"the model has no sensor {extra[0]!r}; {way_out}")
    if rows.shape[1] != width:
        raise InputError(
            f"the model does not predict the {width:,} values or cells that the episodes show; "
            "test it on data like that which it was made for"
        )
    return batch.space.converted(rows, named or batch.given)
