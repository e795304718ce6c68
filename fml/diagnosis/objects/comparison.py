"""Set a prediction of objects against the real step, and tell what concerns the avatar."""

import math
from collections.abc import Hashable, Mapping
from functools import cached_property
from typing import NamedTuple

import numpy as np

from fml.diagnosis.errors import (
    ENDING,
    SCORE,
    Concern,
    Error,
    Step,
    ending_error,
    ending_of,
    score_error,
)
from fml.diagnosis.findings import Difference
from fml.diagnosis.objects.contacts import Boxes, boxes_of, of_category, overlap
from fml.evaluation.objects.changes import Changes, Heading, Subject, changes, new_headings
from fml.evaluation.objects.mistakes import change_in_words, headings_in_words
from fml.evaluation.objects.states import Encoder
from fml_engine.contract.board import categories_of
from fml_engine.contract.observation import Observation


class Turn(NamedTuple):
    """The topic of an object's heading. That of its place and its life is its `Subject`."""

    subject: Subject


class Amount(NamedTuple):
    """The topic of a resource, or of health."""

    name: str


def amounts_of(health: int, resources: Mapping[str, float]) -> dict[str, int]:
    return {"health": health} | {name: int(it) for name, it in resources.items()}


def subject_of(topic: Hashable) -> Subject | None:
    """Return the object that a topic is about, if any."""
    topic = topic.subject if isinstance(topic, Turn) else topic
    return topic if isinstance(topic, Subject) else None


class ObjectComparison:
    def __init__(self, encoder: Encoder, before: Observation, after: Observation) -> None:
        self._encoder, self._before, self._after = encoder, before, after
        self._snapshot = encoder.snapshot(after)

    @cached_property
    def _changes(self) -> Changes:
        return changes(self._before, self._after)

    @cached_property
    def _turns(self) -> dict[Subject, list[Heading]]:
        return new_headings(self._before, self._after)

    def differing(self, guess: Observation) -> set[Hashable]:
        return set(self._differences(guess)[0])

    def errors(self, predicted: Observation) -> list[Error]:
        topics, ours, our_turns = self._differences(predicted)
        step, size = Step(self._before, self._after, predicted), self._before.block_size
        subjects = list({**self._changes, **ours, **self._turns, **our_turns}) if topics else []
        near = self._near_avatar(subjects, predicted, ours) if subjects else set()
        categories = categories_of(predicted, self._before) if near else {}
        errors = []
        for topic in topics:
            if not (subject := subject_of(topic)):
                errors.append(_other_error(topic, step))
                continue
            concern = Concern.TOUCH if subject in near else Concern.NONE
            if isinstance(topic, Turn):
                stayed = subject not in self._turns
                said, real = (headings_in_words(it.get(subject)) for it in (our_turns, self._turns))
            else:
                both = ours.get(subject), self._changes.get(subject)
                said, real = (change_in_words(subject, it, size) for it in both)
                stayed = both[1] is None
                if concern and categories[subject.name] == "avatar":
                    concern = Concern.COURSE
                elif concern and any(isinstance(it, tuple) for it in both):
                    concern = Concern.PUSH
            column, row = ((it + size // 2) // size for it in subject.place)
            words = Difference(subject.name, said, real, (column, row))
            errors.append(Error(topic, words, concern, stayed))
        return errors

    def _differences(
        self, guess: Observation
    ) -> tuple[list[Hashable], Changes, dict[Subject, list[Heading]]]:
        """Return the differing topics, and the guess's changes and turns if objects differ.

        Two objects of a type that swap places are no difference.
        """
        after, topics = self._after, list[Hashable]()
        ours: Changes = {}
        turns: dict[Subject, list[Heading]] = {}
        if types := self._encoder.differing_types(self._encoder.snapshot(guess), self._snapshot):
            ours, turns = changes(self._before, guess), new_headings(self._before, guess)
            for it in {**self._changes, **ours, **self._turns, **turns}:
                if it.name in types and ours.get(it) != self._changes.get(it):
                    topics.append(it)
                elif it.name in types and turns.get(it) != self._turns.get(it):
                    topics.append(Turn(it))
        held, real = (amounts_of(it.health, it.resources) for it in (guess, after))
        topics += [Amount(it) for it in held | real if held.get(it, 0) != real.get(it, 0)]
        if not math.isclose(guess.score, after.score, rel_tol=1e-12, abs_tol=1e-9):
            topics.append(SCORE)
        if ending_of(guess) != ending_of(after):
            topics.append(ENDING)
        return topics, ours, turns

    def _near_avatar(
        self, subjects: list[Subject], predicted: Observation, ours: Changes
    ) -> set[Subject]:
        """Return the subjects that touch the avatar, its shots or what those move, in either step.

        The avatar and its shots are among them.
        """
        own = [
            boxes_of(it.objects[of_category(it, it.objects, "avatar", "from_avatar")])
            for it in (self._before, self._after, predicted)
        ]
        boxes = self._boxes(subjects, ours)
        near = overlap(boxes, np.concatenate(own))
        near |= overlap(boxes, boxes[near])
        return {it for it, is_near in zip(subjects, near, strict=True) if is_near}

    def _boxes(self, subjects: list[Subject], ours: Changes) -> Boxes:
        """Return [subjects, 3, 4]: a cell at each one's first, real and predicted place."""
        ends = [(it.place, self._changes.get(it), ours.get(it)) for it in subjects]
        places = np.array([[it if isinstance(it, tuple) else row[0] for it in row] for row in ends])
        return np.concatenate([places, places + self._before.block_size], axis=2)


def _other_error(topic: Hashable, step: Step) -> Error:
    if not isinstance(topic, Amount):
        is_score = topic == SCORE
        return score_error(step, Concern.NONE) if is_score else ending_error(*step[1:])
    old, real, ours = (amounts_of(it.health, it.resources).get(topic.name, 0) for it in step)
    said, did = (f"stays {old}" if it == old else f"from {old} to {it}" for it in (ours, real))
    subject = topic.name if topic.name == "health" else f"{topic.name} held"
    return Error(topic, Difference(subject, said, did, None), Concern.TOUCH, old == real)
