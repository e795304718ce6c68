"""Sort a model's wrong predictions into kinds, and keep an example of each."""

from collections.abc import Container
from itertools import tee
from typing import NamedTuple

from fml.evaluation.metrics import ErrorKind, Example
from fml.evaluation.objects.changes import Change, Heading, Subject, changes, new_headings
from fml.evaluation.objects.states import differing_parts
from fml.models.core.state import AnyModelState
from fml.models.following import ending, samples
from fml_datasets.objects.episode import ObjectEpisode
from fml_engine.contract.observation import Observation

_KINDS_KEPT = 8
_MOVE_KINDS_KEPT = 4  # or the errors about a few random walkers would hide all others
_CASES_CHECKED = 10  # of each kind
_DRAWS = 32
_DIRECTIONS: dict[Heading, str] = {
    (0, -1): "up",
    (-1, 0): "left",
    (0, 1): "down",
    (1, 0): "right",
    (0, 0): "nowhere",
}


class _HeadingOf(NamedTuple):
    subject: Subject


Topic = Subject | _HeadingOf | str
"""What an error is about: an object, its heading, or the score, resources or outcome."""


class MistakeTally:
    """Counts errors by kind and type. One is by chance if some sampled step is right."""

    def __init__(self) -> None:
        self._kinds: dict[tuple[str, str | None], ErrorKind] = {}

    def add(
        self,
        episode: ObjectEpisode,
        state: AnyModelState,
        before: Observation,
        after: Observation,
        predicted: Observation,
        wrong_types: Container[str],
        seed: int,
    ) -> None:
        """Count one wrong prediction.

        Two objects of a type that swap places are no error, hence `wrong_types`.
        """
        real, ours = changes(before, after), changes(before, predicted)
        topics: dict[tuple[str, str | None], Topic] = {}
        for subject in real | ours:
            if subject.name in wrong_types and real.get(subject) != ours.get(subject):
                kind = _object_kind(subject, real.get(subject), ours.get(subject))
                topics.setdefault((kind, subject.name), subject)
        turns, our_turns = new_headings(before, after), new_headings(before, predicted)
        for subject in turns | our_turns:
            in_place = subject.name in wrong_types and real.get(subject) == ours.get(subject)
            if in_place and turns.get(subject) != our_turns.get(subject):
                topics.setdefault(("wrong heading", subject.name), _HeadingOf(subject))
        for part in differing_parts(predicted, after):
            if part != "outcome":
                topics[f"wrong {part}", None] = part
            elif outcome := ending(after):
                topics[f"missed {outcome}", None] = part
            elif predicted.outcome:
                topics[f"false {predicted.outcome}", None] = part

        def is_right(topic: Topic, seen: Observation) -> bool:
            if isinstance(topic, str):
                return topic not in differing_parts(seen, after)
            if isinstance(topic, _HeadingOf):
                return new_headings(before, seen).get(topic.subject) == turns.get(topic.subject)
            return changes(before, seen).get(topic) == real.get(topic)

        def example(topic: Topic) -> Example:
            subject_or_part = topic.subject if isinstance(topic, _HeadingOf) else topic
            place = None if isinstance(subject_or_part, str) else subject_or_part.place
            words = (_describe(topic, before, seen) for seen in (after, predicted))
            actions = [frame.action for frame in episode.frames[1 : after.tick + 1]]
            return Example(episode.origin.level, episode.origin.seed, actions, place, *words)

        draws = tee(samples(state, after.last_action, _DRAWS, seed), len(topics))
        for (key, topic), drawn in zip(topics.items(), draws, strict=True):
            if key not in self._kinds:
                self._kinds[key] = ErrorKind(*key, 0, 0, 0, example(topic))
            error = self._kinds[key]
            error.transitions += 1
            if error.checked < _CASES_CHECKED:
                by_chance = any(is_right(topic, seen) for seen in drawn)
                if not by_chance and error.by_chance == error.checked:
                    error.example = example(topic)
                error.checked += 1
                error.by_chance += by_chance

    def commonest(self) -> list[ErrorKind]:
        kinds = sorted(self._kinds.values(), key=lambda it: -it.transitions)
        dropped = [it for it in kinds if it.kind.endswith(("move", "heading"))][_MOVE_KINDS_KEPT:]
        return [it for it in kinds if it not in dropped][:_KINDS_KEPT]


def _object_kind(subject: Subject, real: Change | None, ours: Change | None) -> str:
    if subject.id is None:
        born, predicted = (it if isinstance(it, int) else 0 for it in (real, ours))
        return "missed birth" if born > predicted else "false birth"
    if "gone" in (real, ours):
        return "missed removal" if real == "gone" else "false removal"
    return "missed move" if ours is None else "false move" if real is None else "wrong move"


def _direction(heading: Heading) -> str:
    return _DIRECTIONS.get(heading, "({:.3g}, {:.3g})".format(*heading))


def _describe(topic: Topic, before: Observation, seen: Observation) -> str:
    """Say what became of a topic, with lengths in cells."""
    if isinstance(topic, str):
        held = ", ".join(f"{count} {name}" for name, count in sorted(seen.resources.items()))
        return {
            "score": f"score {seen.score - before.score:+g}",
            "resources": f"holds {held or 'nothing'}",
            "outcome": ending(seen) or "no ending",
        }[topic]
    if isinstance(topic, _HeadingOf):
        return headings_in_words(new_headings(before, seen).get(topic.subject))
    return change_in_words(topic, changes(before, seen).get(topic), before.block_size)


def headings_in_words(turns: list[Heading] | None) -> str:
    return f"faces {' and '.join(map(_direction, turns))}" if turns else "keeps its heading"


def change_in_words(subject: Subject, change: Change | None, block_size: int) -> str:
    if subject.id is None:
        return f"{change or 'none'} born"
    if not isinstance(change, tuple):
        return "is removed" if change else "stays"
    directions = ("left", "right"), ("up", "down")
    moves = [
        f"{abs(end - start) / block_size:.3g} {names[end > start]}"
        for start, end, names in zip(subject.place, change, directions, strict=True)
        if end != start
    ]
    return f"moves {' and '.join(moves)}"
