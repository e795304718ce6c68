"""Follow an episode with an object model, and predict from each of its ticks, in compiled loops."""

import threading
from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np

from fml.models.core.spans import Integers, Predictions, Span
from fml.models.objects.compiled.codes import HEALTH
from fml.models.objects.compiled.following.replay import replay
from fml.models.objects.compiled.scoring.rollouts import LIKELIEST, ROLLOUT, ROWS, roll_out
from fml.models.objects.compiled.step import step
from fml.models.objects.memory import remembered
from fml.models.objects.state import ObjectState
from fml.models.objects.transitions import NO_SPEEDS, ticks_of
from fml.models.objects.world import scratch_buffers
from fml_datasets.objects.episode import ObjectEpisode
from fml_engine.contract.board import OBJECT
from fml_engine.contract.compiled.callbacks import raise_pending
from fml_engine.contract.compiled.interface import as_arguments
from fml_engine.contract.compiled.jit import Bytes
from fml_engine.contract.deltas import Deltas, joined

_MOST_TICKS, _STORED_BYTES = 256, 2**23  # of a span
_SCRATCH = threading.local()


def spans_of(state: ObjectState, episode: ObjectEpisode) -> Iterator[Span]:
    """Yield the spans of an episode. `state` shows its first frame, and follows it.

    A span ends where Python has to follow a step: the scenery or the legal actions change, or a
    type or a resource appears that the model lacks.
    """
    ticks, frames, deltas = ticks_of(episode, state.action_index), episode.frames, episode.deltas()
    changes = np.zeros((len(frames), len(episode.type_names)), bool)
    changes[deltas.steps + 1, deltas.objects["type"]] = True
    known = state.resource_names
    amounts = np.array(
        [[it.health, *(it.resources.get(name, 0) for name in known)] for it in frames], np.int32
    )
    amounts = np.hstack([amounts, remembered(state.history, [it.action for it in frames])])
    extras = [
        (it.actions, {k: v for k, v in it.resources.items() if k not in known}) for it in frames
    ]
    is_new = np.array([False, *map(tuple.__ne__, extras[1:], extras[:-1])])
    actions = ticks["action"][1:].astype(np.uint8)
    observations, shown, first = episode.observations(), 0, 0
    while first < len(episode):
        end = min(len(episode), first + _MOST_TICKS)
        numbers, are_sprites = state.type_numbers
        stops = is_new[first + 1 : end] | changes[first + 1 : end, ~are_sprites].any(axis=1)
        later = slice(first + 1, first + 1 + int(stops.argmax()) if stops.any() else end)
        lists = map(np.ascontiguousarray, (episode.changed, episode.gone))
        start = state.copy()
        stored, starts = _follow(state, ticks[later], amounts[later], *lists, numbers, NO_SPEEDS)
        end = first + len(starts) - 1
        state.header.score = frames[end - 1].score
        yield _ObjectSpan(start, episode, actions, first, stored, starts)
        if (first := end) < len(episode) or changes[end, ~are_sprites].any():
            seen, shown = next(islice(observations, first - shown, None)), first + 1
            state.follow(seen.last_action, seen)


def _follow(state: ObjectState, *observed: np.ndarray) -> tuple[Bytes, Integers]:
    """Follow the ticks that can be stored. Return the states from this one on, and their starts."""
    if not hasattr(_SCRATCH, "stored"):
        _SCRATCH.stored = np.empty(len(state.buffer) + _STORED_BYTES, np.uint8)
    own, ends = state.buffer[: state.header.used].copy(), np.zeros(len(observed[0]) + 1, np.int32)
    store: Any = _SCRATCH.stored, ends[1:]
    buffers = state.context, state.buffer, *scratch_buffers()
    count = replay(as_arguments(step)[0], *buffers, *observed, *store)
    raise_pending()
    return np.append(own, _SCRATCH.stored[: ends[count]]), np.append(
        0, len(own) + ends[: count + 1]
    )


class _ObjectSpan(Span):
    def __init__(
        self,
        start: ObjectState,
        episode: ObjectEpisode,
        actions: Bytes,
        first: int,
        stored: Bytes,
        starts: Integers,
    ) -> None:
        """The state of a tick is the `stored` bytes from its entry in `starts` up to the next."""
        self._start, self._frames, self._actions = start, episode.frames, actions
        self._stored, self._starts, self.ticks = (
            stored,
            starts,
            range(first, first + len(starts) - 1),
        )

    def state_at(self, tick: int) -> ObjectState:
        state, (start, end) = self._start.copy(), self._starts[tick - self.ticks[0] :][:2]
        state.buffer[: end - start] = self._stored[start:end]
        frame = self._frames[tick]
        state.header.score, state.header.last_action = frame.score, state.action_index(frame.action)
        return state

    def predict(self, ticks: Integers, steps: Integers) -> Predictions:
        return self._roll_out(ticks, steps, LIKELIEST)

    def sample(self, ticks: Integers, seeds: Integers) -> Predictions:
        return self._roll_out(ticks, 1, seeds)

    def _roll_out(
        self, ticks: Integers, steps: Integers | int, seeds: Integers | int
    ) -> Predictions:
        places, rollouts = ticks - self.ticks[0], np.zeros(len(ticks), ROLLOUT)
        if not ((places >= 0) & (ticks + steps <= len(self._actions))).all():
            raise IndexError("a prediction lies outside its episode")
        rollouts["start"], rollouts["end"] = self._starts[places], self._starts[places + 1]
        rollouts["first_action"], rollouts["steps"], rollouts["seed"] = ticks, steps, seeds
        if not hasattr(_SCRATCH, "rows"):
            _SCRATCH.rows = np.zeros(1, ROWS)
        rows, parts, done = _SCRATCH.rows, [], 0
        given = as_arguments(step)[0], self._start.context, self._stored, self._actions
        while done < len(rollouts):
            count = roll_out(
                *given, rollouts[done:].view(np.uint8), *scratch_buffers(), rows.view(np.uint8)
            )
            raise_pending()
            objects, numbers, signs = (rows[it][0, : rows["count"][0]] for it in Deltas._fields)
            copied = np.frombuffer(objects.view(np.uint8).copy(), OBJECT)
            parts.append(Deltas(copied, numbers + np.int32(done), signs.copy()))
            done += count
        seen, amounts = (
            self._start.observe(),
            rollouts["resources"][:, HEALTH + 1 :].T.astype(float),
        )
        resources = {name: np.full(len(ticks), float(it)) for name, it in seen.resources.items()}
        resources |= dict(zip(self._start.resource_names, amounts, strict=False))
        return Predictions(
            joined(parts), seen.type_names, rollouts["gain"], rollouts["outcome"], resources
        )
