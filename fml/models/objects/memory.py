"""Keep earlier actions as the last of a model's resources, each of them 0 or 1.

A step then updates them as it does any resource, so the kernels need not know of them.
"""

from collections.abc import Sequence

import numpy as np

from fml.models.objects.compiled.codes import Stage
from fml.models.objects.schema import EarlierAction, Schema, Target


def remembered(history: Sequence[EarlierAction], actions: Sequence[str]) -> np.ndarray:
    """Return [frames, history] for an episode, from the action that led to each frame."""
    played, marks = np.array(actions), np.zeros((len(actions), len(history)), np.int32)
    for column, it in zip(marks.T, history, strict=True):
        column[it.ticks :] = played[1:][: len(column[it.ticks :])] == it.action
    return marks


def after(history: Sequence[EarlierAction], held: Sequence[int], action: str) -> list[int]:
    """Return what is remembered one action later."""
    return [
        held[place + 1] if it.ticks > 1 else int(it.action == action)
        for place, it in enumerate(history)
    ]


def earlier_action(schema: Schema, resource: int) -> EarlierAction | None:
    """Return what a resource remembers, unless it is one of the game. Health is number 0."""
    place = resource - 1 - len(schema.resources) + len(schema.history)
    return schema.history[place] if 0 <= place < len(schema.history) else None


def is_memory(schema: Schema, target: Target) -> bool:
    return target.stage == Stage.RESOURCE and earlier_action(schema, target.subject) is not None


def follows_update(schema: Schema, target: Target) -> bool:
    """Tell whether a target is predicted once the memory holds the present action too."""
    of_avatar = not set(target.types).isdisjoint(schema.having("avatar"))
    return target.stage > Stage.RESOURCE or (target.stage == Stage.FATE and of_avatar)
