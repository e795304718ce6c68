"""An error of one prediction, and what each kind of observation supplies to find and explain it."""

from collections.abc import Callable, Hashable, Sequence
from enum import IntEnum
from typing import Any, NamedTuple, Protocol

from fml.diagnosis.findings import Cause, Difference
from fml.models.core.state import AnyModelState
from fml.models.custom import AnyModel
from fml.models.following import ending
from fml_datasets.dataset import Dataset
from fml_engine.contract.observation import Observation
from fml_engine.contract.state import Game

ENDING = "ending"
SCORE = "score"


class Concern(IntEnum):
    """How closely an error concerns the avatar."""

    NONE = 0
    TOUCH = 1  # its resources, its heading, its shots, or what it or they touch
    PUSH = 2  # the move of something that it touches
    COURSE = 3  # its place, its life, or the ending


class Error(NamedTuple):
    topic: Hashable  # what it is about, the same for every draw of a step
    words: Difference
    concern: Concern
    is_false_change: bool  # the model changed what really stayed as it was


class Step(NamedTuple):
    """One real transition, beside the model's most likely one."""

    before: Observation
    after: Observation
    predicted: Observation


class Comparison(Protocol):
    """Sets predictions against one real transition."""

    def differing(self, guess: Observation) -> set[Hashable]:
        """Return the topics in which a predicted or drawn observation is not the real one."""

    def errors(self, predicted: Observation) -> list[Error]:
        """Return an error for each differing topic."""


Compare = Callable[[Observation, Observation], Comparison]
"""Is given what was really seen before and after a step."""


class Examiner(Protocol):
    """Examines one model's predictions for one kind of observation."""

    def __init__(self, model: AnyModel) -> None: ...

    def comparing(self, episode: Any) -> Compare: ...

    def board(self, seen: Observation) -> str:
        return seen.to_text()

    def position(self, seen: Observation) -> Hashable:
        """Return what stays the same while the agent is stuck."""

    def course(self, seen: Observation) -> Hashable:
        """Return what must be predicted for a sequence of actions to go as it really did."""

    def ran_out_of_time(self, game: Game, episode: Any) -> bool:
        """Tell whether the clock ended the episode."""

    def missing(self, step: Step, errors: Sequence[Error]) -> tuple[Cause, str] | None:
        """Return what the training data lack to predict a step, as in "a win", with its cause."""

    def rules(self, state: AnyModelState, step: Step, errors: Sequence[Error]) -> list[str]:
        """Return the rules that fired for the errors' subjects, if the model can tell."""


def ending_error(after: Observation, predicted: Observation) -> Error:
    words = Difference(ENDING, ending_of(predicted), ending_of(after), None)
    return Error(ENDING, words, Concern.COURSE, not after.done)


def score_error(step: Step, concern: Concern) -> Error:
    ours, real = (it.score - step.before.score for it in (step.predicted, step.after))
    return Error(SCORE, Difference(SCORE, f"{ours:+g}", f"{real:+g}", None), concern, not real)


def ending_of(seen: Observation) -> str:
    return ending(seen) or ("over" if seen.done and not seen.truncated else "goes on")


def missing_ending(data: Dataset, after: Observation, errors: Sequence[Error]) -> list[str]:
    """Name the real ending, if it was mispredicted and no episode of training has it."""
    if not after.done or after.truncated or all(it.topic != ENDING for it in errors):
        return []
    if any(it.terminated and it.outcome == after.outcome for it in data.episodes):
        return []
    return [f"a {after.outcome}" if after.outcome else "such an ending"]
