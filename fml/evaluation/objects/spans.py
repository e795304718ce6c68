"""Follow an episode with any model of objects. Ours do so in compiled loops, and others here."""

from collections.abc import Iterable, Iterator
from itertools import islice

import numpy as np

from fml.models.core.spans import Integers, Predictions, Span
from fml.models.core.state import AnyModelState, observe_after
from fml.models.custom import AnyModel
from fml.models.following import following
from fml.models.objects.state import ObjectState
from fml_datasets.objects.episode import ObjectEpisode, difference
from fml_engine.contract.board import OBJECT, Objects
from fml_engine.contract.deltas import NEW, OLD, Deltas, joined
from fml_engine.contract.observation import OUTCOME_CODES, Observation
from fml_engine.contract.state import Game
from fml_engine.vgdl.state import VGDLState

_MOST_TICKS = 64  # of a span


def spans_of(model: AnyModel, episode: ObjectEpisode) -> Iterator[Span]:
    if type(state := model.start(next(episode.observations()))) is ObjectState:
        from fml.models.objects import spans  # compiles

        yield from spans.spans_of(state, episode)
        return
    copies = ((state.copy(), before) for state, before, _ in following(model, episode))
    while starts := list(islice(copies, _MOST_TICKS)):
        yield _CopiedSpan(episode, starts)


def twin_deltas(game: Game, episode: ObjectEpisode, seeds: Integers) -> Deltas:
    """Return what each tick of an episode would have done in the true game under another seed."""
    state = game.reset(episode.origin.level, episode.origin.seed)
    actions = [frame.action for frame in episode.frames[1:]]
    if isinstance(state, VGDLState):
        from fml_engine.vgdl.recording import play_twins  # compiles

        return play_twins(state, actions, seeds)
    parts, numbers = [], {name: number for number, name in enumerate(episode.type_names)}
    for tick, (action, seed) in enumerate(zip(actions, seeds.tolist(), strict=True)):
        parts.append(
            _deltas(state.observe(), observe_after(state.copy(seed=seed), action), tick, numbers)
        )
        state.step(action)
    return joined(parts)


class _CopiedSpan(Span):
    def __init__(
        self, episode: ObjectEpisode, starts: list[tuple[AnyModelState, Observation]]
    ) -> None:
        self._starts = {seen.tick: (state, seen) for state, seen in starts}
        self._actions = [frame.action for frame in episode.frames[1:]]
        self.ticks = range(min(self._starts), max(self._starts) + 1)

    def state_at(self, tick: int) -> AnyModelState:
        return self._starts[tick][0]

    def predict(self, ticks: Integers, steps: Integers) -> Predictions:
        pairs = zip(ticks.tolist(), steps.tolist(), strict=True)
        return self._packed(
            ticks, (self.state_at(at).predict(*self._actions[at : at + k]) for at, k in pairs)
        )

    def sample(self, ticks: Integers, seeds: Integers) -> Predictions:
        pairs = zip(ticks.tolist(), seeds.tolist(), strict=True)
        return self._packed(
            ticks,
            (observe_after(self.state_at(at).copy(seed=it), self._actions[at]) for at, it in pairs),
        )

    def _packed(self, ticks: Integers, predictions: Iterable[Observation]) -> Predictions:
        numbers, parts, gains, outcomes, held = dict[str, int](), [], [], [], []
        for step, (tick, after) in enumerate(zip(ticks.tolist(), predictions, strict=True)):
            before = self._starts[tick][1]
            parts.append(_deltas(before, after, step, numbers))
            gains.append(after.score - before.score)
            outcomes.append(OUTCOME_CODES[after.outcome])
            held.append(after.resources)
        resources = {
            name: np.array([it.get(name, 0) for it in held], float) for name in set().union(*held)
        }
        return Predictions(
            joined(parts), tuple(numbers), np.array(gains), np.array(outcomes, int), resources
        )


def _deltas(before: Observation, after: Observation, step: int, numbers: dict[str, int]) -> Deltas:
    """Return those of one step. `numbers` has the types' numbers, and gains any that it lacks."""
    old, new = _renumbered(before, numbers), _renumbered(after, numbers)
    if all((np.diff(it["id"]) > 0).all() for it in (old, new)):  # or else all count as replaced
        new, gone = difference(old, new)
        old = old.compress(np.isin(old["id"], np.append(new["id"], gone)))
    signs = np.repeat(np.array([OLD, NEW], np.int8), [len(old), len(new)])
    return Deltas(
        np.concatenate([old, new], dtype=OBJECT), np.full(len(signs), step, np.int32), signs
    )


def _renumbered(seen: Observation, numbers: dict[str, int]) -> Objects:
    objects = np.array(seen.objects, OBJECT)
    own = np.array([numbers.setdefault(it, len(numbers)) for it in seen.type_names], int)
    objects["type"] = own[objects["type"]]
    return objects
