"""Take the chances out of trees where they are ignorance, not chance in the game."""

import numpy as np
import pandas as pd

from fml.models.core.table import Leaf, Tree
from fml.models.objects.schema import Schema, Target
from fml.models.objects.tracks import Tracks

_FLUKE = 0.02
_LEAST_REPEATS = 100
_MOST_DOUBT = 0.05  # unexpected answers for each transition


def drop_flukes(schema: Schema, question: Target, tree: Tree) -> None:
    """What the sensors leave all but unexplained would strike a rollout without cause."""
    if _is_lawful(schema, question):
        for leaf in _leaves([tree]):
            _keep(leaf, max(1, sum(chance >= _FLUKE for chance in leaf.probabilities)))


def settle(tracks: Tracks, trees: list[Tree]) -> None:
    """If the game never showed chance, leave the model none, or no planner could rely on a plan."""
    doubt = sum(leaf.cases * (1 - leaf.probabilities[0]) for leaf in _leaves(trees))
    if 0 < doubt < _MOST_DOUBT * len(tracks.frames) and _repeats_itself(tracks):
        for leaf in _leaves(trees):
            _keep(leaf, 1)


def _is_lawful(schema: Schema, question: Target) -> bool:
    """Chance lies mostly in births and in what moves by itself."""
    if question.stage == "move":
        return schema.types[question.types[0]].role != "mover"
    if question.stage == "fate":
        return schema.types[question.types[0]].role in ("avatar", "pushable")
    return question.stage in ("push", "carry")


def _leaves(trees: list[Tree]) -> list[Leaf]:
    return [node for tree in trees for node in tree if isinstance(node, Leaf)]


def _keep(leaf: Leaf, count: int) -> None:
    total = sum(leaf.probabilities[:count])
    leaf.labels = leaf.labels[:count]
    leaf.probabilities = [chance / total for chance in leaf.probabilities[:count]]


def _repeats_itself(tracks: Tracks) -> bool:
    """Did the same two states and action, met again and again, always lead to the same state?"""
    poses, frames = tracks.poses, tracks.frames
    marks = _hashes(poses[["type", "x", "y", "ox", "oy"]])
    changes = np.zeros(len(frames) + 1, np.uint64)
    np.add.at(changes, poses["frame"], marks)
    np.subtract.at(changes, poses["until"], marks)
    states = np.cumsum(changes)[:-1] + _hashes(pd.DataFrame(tracks.stocks))
    older = np.roll(states, 2) * (frames["tick"] > 1).to_numpy()
    steps = frames[["action"]].assign(old=np.roll(states, 1), older=older, new=states)
    steps = steps[frames["tick"] > 0]
    situations = len(steps.drop_duplicates(["action", "old", "older"]))
    return len(steps) - _LEAST_REPEATS >= situations == len(steps.drop_duplicates())


def _hashes(table: pd.DataFrame) -> np.ndarray:
    return np.asarray(pd.util.hash_pandas_object(table, index=False))
