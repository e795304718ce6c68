"""An evaluation in the few figures that a comparison shows beside a model's play."""

import statistics
from collections.abc import Iterable, Sequence

import msgspec

from fml.evaluation.metrics import ArrayEvaluation, Evaluation, MeanAbsoluteError, ProbabilityScores


class Accuracy(msgspec.Struct):
    """A figure is None where it does not apply. Errors are relative to "nothing changes"."""

    transitions: int
    exact: float | None = None
    nothing_changes: float | None = None  # how often that is exact
    exact_at_10: float | None = None
    sensor_error: float | None = None  # the mean over the real sensors that change
    sensor_error_at_10: float | None = None
    reward_error: float | None = None
    brier: float | None = None
    calibration_error: float | None = None


Accuracies = dict[tuple[str, str], Accuracy]
"""By a game's digest and a model's settings."""


def accuracy_of(
    evaluation: Evaluation | ArrayEvaluation, scores: ProbabilityScores | None
) -> Accuracy:
    accuracy = Accuracy(evaluation.transitions)
    if scores:
        accuracy.brier, accuracy.calibration_error = scores.brier, scores.calibration_error
    if exact := evaluation.exact:
        accuracy.exact, accuracy.nothing_changes = exact.model.value, exact.nothing_changes.value
    if evaluation.exact_at_10:
        accuracy.exact_at_10 = evaluation.exact_at_10.model.value
    if isinstance(evaluation, ArrayEvaluation):
        accuracy.sensor_error = mean_of_known(_relative(it.error) for it in evaluation.sensors)
        accuracy.sensor_error_at_10 = mean_of_known(
            _relative(it.error_at_10) for it in evaluation.sensors
        )
        accuracy.reward_error = _relative(evaluation.reward)
    return accuracy


def mean_accuracy(parts: Sequence[Accuracy]) -> Accuracy | None:
    """Average each figure over the fits or games that have it, and add up the transitions."""
    if not parts:
        return None
    transitions, *figures = zip(*map(msgspec.structs.astuple, parts), strict=True)
    return Accuracy(sum(transitions), *map(mean_of_known, figures))


def _relative(error: MeanAbsoluteError | None) -> float | None:
    return error.model / error.nothing_changes if error and error.nothing_changes else None


def mean_of_known(figures: Iterable[float | None]) -> float | None:
    known = [it for it in figures if it is not None]
    return statistics.fmean(known) if known else None
