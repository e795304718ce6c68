"""What an evaluation reports. `docs/results.md` has the definitions."""

from typing import Any

import msgspec

from fml.common.intervals import Estimate

HORIZON = 10  # steps
HORIZONS = (1, 2, 5, HORIZON, 20)


class Metric(msgspec.Struct):
    """A share of right predictions, beside that of predicting the present state again."""

    model: Estimate
    nothing_changes: Estimate


class Detection(msgspec.Struct):
    precision: Estimate
    recall: Estimate


class Endings(msgspec.Struct):
    win: Detection
    loss: Detection


class AnyEndings(msgspec.Struct):
    """Of a world in which an ending need be neither a win nor a loss."""

    any: Detection


class TypeErrors(msgspec.Struct):
    """Counts of transitions, for one type of object."""

    name: str
    category: str
    trained: bool  # the type occurred in training
    changed: int  # the type really changed, so "nothing changes" is wrong about it
    wrong: int  # the most likely next state is wrong about it


class CalibrationGroup(msgspec.Struct):
    """Changes to objects that the model holds about equally likely."""

    predicted: float  # their mean probability
    observed: Estimate  # the share of them that happened


class Calibration(msgspec.Struct):
    transitions: int  # a random part of those evaluated
    draws: int  # of the model's step, on each
    groups: list[CalibrationGroup]  # the least likely first
    changes: int  # that really happened in those transitions
    undrawn: int  # of these, the ones that no draw had


class ProbabilityScores(msgspec.Struct):
    """Both are 0 for a model that is certain and right, and 1 for "nothing changes"."""

    brier: float
    calibration_error: float


class Example(msgspec.Struct):
    """One wrong prediction, with what it takes to play it again."""

    level: int
    seed: int
    actions: list[str]  # from the start of the episode; the last one is predicted wrongly
    place: tuple[int, int] | None  # in pixels, of the object before that tick, or of the birth
    real: str
    predicted: str


class ErrorKind(msgspec.Struct):
    kind: str  # such as "missed move" or "wrong score"
    type: str | None  # of the object, if it is about one
    transitions: int
    checked: int  # the first few of them, against draws of the model's step
    by_chance: int  # of those, the ones in which some draw was right
    example: Example  # one in which none was, if possible


class Evaluation(msgspec.Struct):
    """Of a world that shows objects."""

    levels: list[int]
    episodes: int
    transitions: int
    exact: Metric
    exact_at_10: Metric
    sensor_accuracy: Metric
    object_accuracy: Metric  # as sensor accuracy, but all three sensors must be right
    change_f1: Metric
    ceiling: Estimate | None  # of change F1; it takes the true game
    endings: Endings
    types: list[TypeErrors]  # most errors first
    wrong_score: int  # transitions
    wrong_resources: int
    wrong_outcome: int
    exact_at: dict[int, Metric]  # by the steps of `HORIZONS`
    calibration: Calibration
    error_kinds: list[ErrorKind]  # the commonest, in order
    unseen_types: list[str]  # in the test episodes, but not in training


class MeanAbsoluteError(msgspec.Struct):
    """A mean absolute error, in the units of what was predicted."""

    model: float
    nothing_changes: float


class SensorMetrics(msgspec.Struct):
    name: str
    exact: Metric | None  # of whole numbers and text
    error: MeanAbsoluteError | None  # of real numbers
    error_at_10: MeanAbsoluteError | None


class ArrayEvaluation(msgspec.Struct):
    """Of a world that shows values, a grid or fluents."""

    levels: list[int]
    episodes: int
    transitions: int
    exact: Metric | None  # unless some sensor is real
    exact_at_10: Metric | None
    cell_accuracy: Metric | None  # of a grid
    sensors: list[SensorMetrics]
    reward: MeanAbsoluteError | None
    endings: AnyEndings
    # Of a GDL game alone:
    fluents: Metric | None = None  # all of the next state's are right
    legal_moves: Metric | None = None  # of all roles
    goals: Metric | None = None  # at the true endings


def read_evaluation(stored: Any) -> Evaluation | ArrayEvaluation:
    """Convert a stored evaluation. It has no tag, and is of objects if it lists their types."""
    if not (isinstance(stored, dict) and "types" in stored):
        return msgspec.convert(stored, ArrayEvaluation, str_keys=True)
    if "exact_at" not in stored:  # the earliest form of version 1, which measured less
        types = msgspec.convert(stored["types"], list[TypeErrors])
        stored = stored | {
            "exact_at": {1: stored.get("exact"), HORIZON: stored.get("exact_at_10")},
            "calibration": Calibration(0, 0, [], 0, 0),
            "error_kinds": [],
            "unseen_types": [it.name for it in types if not it.trained],
        }
    return msgspec.convert(stored, Evaluation, str_keys=True)
