"""Remove probabilities from trees where they come from noise, and not from a random game."""

import numpy as np
import pandas as pd

from fml.models.core.table import Leaf, Tree
from fml.models.objects.schema import Schema, Target
from fml.models.objects.tracks import Tracks

_RARE = 0.02  # probability
_LEAST_REPEATS = 100  # transitions that repeat an earlier situation
_MOST_ERRORS = 0.05  # training errors of the likeliest labels, per transition


def prune_rare_outcomes(schema: Schema, target: Target, tree: Tree) -> None:
    """For avatars and pushed objects, remove leaf labels under 2% and renormalise, in place.

    Otherwise noise kills the avatar in rollouts.
    """
    if _is_usually_deterministic(schema, target):
        for leaf in _leaves([tree]):
            common = sum(probability >= _RARE for probability in leaf.probabilities)
            _keep_likeliest(leaf, max(1, common))


def determinise(tracks: Tracks, trees: list[Tree]) -> None:
    """Keep only each leaf's likeliest label, in place, if the game looks deterministic.

    It does if the trees make few errors and repeated situations always had the same result. A
    planner can then rely on its plan.
    """
    errors = sum(leaf.cases * (1 - leaf.probabilities[0]) for leaf in _leaves(trees))
    if 0 < errors < _MOST_ERRORS * len(tracks.frames) and _repeats_itself(tracks):
        for leaf in _leaves(trees):
            _keep_likeliest(leaf, 1)


def _is_usually_deterministic(schema: Schema, target: Target) -> bool:
    """Tell whether a target is about the avatar or a push. Other targets are more often random."""
    if target.stage == "move":
        return schema.role_of(target) != "mover"
    if target.stage == "fate":
        return schema.role_of(target) in ("avatar", "pushable")
    return target.stage in ("push", "carry")


def _leaves(trees: list[Tree]) -> list[Leaf]:
    return [node for tree in trees for node in tree if isinstance(node, Leaf)]


def _keep_likeliest(leaf: Leaf, count: int) -> None:
    total = sum(leaf.probabilities[:count])
    leaf.labels = leaf.labels[:count]
    leaf.probabilities = [probability / total for probability in leaf.probabilities[:count]]


def _repeats_itself(tracks: Tracks) -> bool:
    """Tell whether situations recurred often enough, and always led to the same next state.

    A situation is an action and the two states before it.
    A state's hash is the sum of those of its poses and its resources.
    """
    poses, frames = tracks.poses, tracks.frames
    marks = _hashes(poses[["type", "x", "y", "ox", "oy"]])
    changes = np.zeros(len(frames) + 1, np.uint64)
    np.add.at(changes, poses["frame"], marks)
    np.subtract.at(changes, poses["until"], marks)
    states = np.cumsum(changes)[:-1] + _hashes(pd.DataFrame(tracks.amounts))
    older = np.roll(states, 2) * (frames["tick"] > 1).to_numpy()
    steps = frames[["action"]].assign(old=np.roll(states, 1), older=older, new=states)
    steps = steps[frames["tick"] > 0]
    situations = len(steps.drop_duplicates(["action", "old", "older"]))
    return len(steps) - situations >= _LEAST_REPEATS and len(steps.drop_duplicates()) == situations


def _hashes(table: pd.DataFrame) -> np.ndarray:
    return np.asarray(pd.util.hash_pandas_object(table, index=False))
