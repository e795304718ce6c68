"""What an evaluation reports. `docs/figures.md` has the definitions."""

import msgspec

from fml.estimates import Estimate

HORIZON = 10


class Figure(msgspec.Struct):
    model: Estimate
    nothing_changes: Estimate


class Detection(msgspec.Struct):
    precision: Estimate
    recall: Estimate


class Endings(msgspec.Struct):
    win: Detection
    loss: Detection


class TypeErrors(msgspec.Struct):
    """Counts of transitions, for one type of object."""

    name: str
    category: str
    trained: bool  # the type occurred in training
    changed: int  # the type really changed, so "nothing changes" is wrong about it
    wrong: int  # the most likely next state is wrong about it


class Evaluation(msgspec.Struct):
    levels: list[int]
    episodes: int
    transitions: int
    exact: Figure
    exact_at_10: Figure
    sensor_accuracy: Figure
    object_accuracy: Figure  # as sensor accuracy, but all three sensors must be right
    change_f1: Figure
    ceiling: Estimate | None  # of change F1; it takes the true game
    endings: Endings
    types: list[TypeErrors]  # most errors first
    wrong_score: int  # transitions
    wrong_resources: int
    wrong_outcome: int
