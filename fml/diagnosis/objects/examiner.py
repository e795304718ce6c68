"""Explain a wrong prediction of objects by what training lacks, and by the rules that fired."""

from collections.abc import Hashable, Iterator, Sequence
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from fml.diagnosis.errors import (
    ENDING,
    Compare,
    Error,
    Examiner,
    Step,
    ending_of,
    missing_ending,
)
from fml.diagnosis.findings import Cause
from fml.diagnosis.objects.comparison import Amount, ObjectComparison, amounts_of, subject_of
from fml.diagnosis.objects.contacts import Mask, overlap, paths_of
from fml.diagnosis.objects.rules import rules_for
from fml.diagnosis.objects.training import Holding, Training
from fml.evaluation.objects.changes import changes
from fml.evaluation.objects.states import Encoder
from fml.models.core.explanation import listed
from fml.models.core.state import AnyModelState
from fml.models.custom import AnyModel
from fml.models.model import Model
from fml.models.objects.reasons import Reasons
from fml.models.objects.state import ObjectDynamics, ObjectState
from fml_datasets.objects.episode import ObjectEpisode
from fml_engine.contract.board import avatars_of, categories_of
from fml_engine.contract.observation import Observation
from fml_engine.contract.state import Game, as_observation

_MOST_AMOUNTS = 32  # of a resource; with more, nearly every contact has an amount of its own


class _Contact(NamedTuple):
    first: str
    second: str
    is_active: bool  # they did not overlap before the step, or both are mispredicted


class ObjectExaminer(Examiner):
    def __init__(self, model: AnyModel) -> None:
        self._model, self._training = model, Training(model.data_)

    def comparing(self, episode: ObjectEpisode) -> Compare:
        return partial(ObjectComparison, Encoder())

    def position(self, seen: Observation) -> Hashable:
        avatars = avatars_of(seen)[["type", "x", "y"]].tolist()
        return tuple(sorted((seen.type_names[number], x, y) for number, x, y in avatars))

    def course(self, seen: Observation) -> Hashable:
        return self.position(seen), ending_of(seen)

    def ran_out_of_time(self, game: Game, episode: ObjectEpisode) -> bool:
        """It did if no type is new or at a new low at the end, and waiting would have ended it."""
        if episode.truncated:
            return True
        *earlier, last = (
            np.bincount(it.objects["type"], minlength=len(it.type_names))
            for it in episode.observations(hidden=True)
        )
        fewest, most = np.min(earlier, axis=0), np.max(earlier, axis=0)
        if ((last < fewest) | ((most == 0) & (last > 0))).any():
            return False
        state = game.reset(episode.origin.level, episode.origin.seed)
        for action in *(frame.action for frame in episode.frames[1:-1]), "NIL":
            state.step(action)
        return as_observation(state.observe()).done

    def missing(self, step: Step, errors: Sequence[Error]) -> tuple[Cause, str] | None:
        types, contacts = _involved(step, errors)
        if unseen := sorted(types - self._training.types):
            return "unseen type", f"the type {listed(unseen)}"
        gap = next(self._gaps(step, errors, contacts), None)
        lacks = [*([gap] if gap else []), *missing_ending(self._model.data_, step.after, errors)]
        return ("never seen in training", ", nor ".join(lacks)) if lacks else None

    def _gaps(self, step: Step, errors: Sequence[Error], contacts: list[_Contact]) -> Iterator[str]:
        """Name the action, the contacts and the amounts of a step that training lacks."""
        training, before = self._training, step.before
        if step.after.last_action not in training.actions:
            yield f"the action {step.after.last_action}"
        yield from (f"{a} touch {b}" for a, b, _ in contacts if not training.saw_touch(a, b))
        held, categories = amounts_of(before.health, before.resources), categories_of(before)
        wrong = [it.topic.name for it in errors if isinstance(it.topic, Amount)]
        seen = {
            name: training.amounts.get(name, {0}) for name in (*wrong, *held, *training.amounts)
        }
        holdings = [
            Holding(name, held.get(name, 0), or_more)
            for name in seen
            for or_more in (True, False)
            if name in wrong or len(seen[name]) <= _MOST_AMOUNTS
        ]
        for it in holdings:
            if it.name in wrong and not any(map(it.admits, seen[it.name])):
                yield f"the avatar with {it}"
        for a, b, is_active in contacts:
            if is_active and "avatar" in (categories[a], categories[b]):
                unseen = (it for it in holdings if not training.saw_touch(a, b, it))
                avatar, other = (a, b) if categories[a] == "avatar" else (b, a)
                yield from (f"{avatar} touch {other} with {it}" for it in unseen)

    @cached_property
    def _reasons(self) -> Reasons:
        assert isinstance(self._model, Model)
        assert isinstance(self._model.dynamics_, ObjectDynamics)
        return Reasons(self._model.dynamics_)

    def rules(self, state: AnyModelState, step: Step, errors: Sequence[Error]) -> list[str]:
        if not isinstance(state, ObjectState):
            return []
        uses = self._reasons(state, step.after.last_action)
        return list(dict.fromkeys(str(rule) for it in errors for rule in rules_for(it, step, uses)))


def _involved(step: Step, errors: Sequence[Error]) -> tuple[set[str], list[_Contact]]:
    """Return the types and the contacts that may bear on some errors.

    Those are the wrong objects' contacts. For the score, an amount or the ending, they are those
    of the avatar and of what was removed. Passive contacts count only if no other does.
    """
    before, after, predicted = step
    paths, names = paths_of(before, after), np.array(before.type_names)
    subjects = [it for error in errors if (it := subject_of(error.topic))]
    rows = np.isin(paths.objects["id"], [it.id for it in subjects if it.id is not None])
    if len(subjects) < len(errors):
        rows |= paths.is_avatar | (paths.gone & (not subjects))
    types = {it.name for it in subjects} | set(names[paths.objects["type"][rows]].tolist())
    if any(it.topic == ENDING and it.is_false_change for it in errors) and not subjects:
        types |= set(names[before.objects["type"]].tolist())  # any may have kept the game going
    guessed = {it.id: to for it, to in changes(before, predicted).items() if isinstance(to, tuple)}

    def named(mask: Mask) -> list[str]:
        return sorted(set(names[paths.objects["type"][mask]].tolist()))

    contacts = []
    for row in np.flatnonzero(rows):
        one, start = np.arange(len(rows)) == row, paths.boxes[row, 0]
        others = ~one & (np.arange(len(rows)) < len(before.objects))
        touched = paths.touching(one, others)
        if place := guessed.get(int(paths.objects["id"][row])):
            touched |= others & overlap(paths.boxes[:, :2], start + np.tile(place - start[:2], 2))
        lasting = named(others & overlap(paths.boxes[:, :1], start))
        passive = set(lasting) - {it.name for it in subjects} - set(named(rows))
        contacts += [_Contact(named(one)[0], it, it not in passive) for it in named(touched)]
    contacts = list(dict.fromkeys([it for it in contacts if it.is_active] or contacts))
    return types | {it.second for it in contacts}, contacts
