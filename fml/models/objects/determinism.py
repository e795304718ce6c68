"""Remove probabilities from trees where they come from noise, and not from a random game."""

import numpy as np

from fml.models.core.table import Leaf, Tree
from fml.models.objects.compiled.codes import Stage
from fml.models.objects.schema import Schema, Target
from fml.models.objects.transitions import Transitions

_RARE = 0.02  # probability
_LEAST_REPEATS = 100  # transitions that repeat an earlier situation
_MOST_ERRORS = 0.05  # training errors of the likeliest labels, per transition


def prune_rare_outcomes(schema: Schema, target: Target, tree: Tree) -> None:
    """Where chance is unusual, remove leaf labels under 2% and renormalise, in place.

    Otherwise noise kills the avatar in rollouts.
    """
    if is_usually_deterministic(schema, target):
        for leaf in _leaves([tree]):
            common = sum(probability >= _RARE for probability in leaf.probabilities)
            _keep_likeliest(leaf, max(1, common))


def determinise(trees: list[Tree], frames: int, repeats: bool) -> None:
    """Keep only each leaf's likeliest label, in place, if the game looks deterministic.

    It does if the trees make few errors in so many `frames`, and the game `repeats` itself. A
    planner can then rely on its plan.
    """
    errors = sum(leaf.cases * (1 - leaf.probabilities[0]) for leaf in _leaves(trees))
    if 0 < errors < _MOST_ERRORS * frames and repeats:
        for leaf in _leaves(trees):
            _keep_likeliest(leaf, 1)


def is_usually_deterministic(schema: Schema, target: Target) -> bool:
    """Tell whether a target is about a contact, the game, the avatar or what it pushes."""
    if target.stage in (Stage.MOVE, Stage.TURN, Stage.FATE):
        return schema.types[target.types[0]].role in ("avatar", "pushable")
    return target.stage not in (Stage.BIRTH, Stage.HEADING)


def _leaves(trees: list[Tree]) -> list[Leaf]:
    return [node for tree in trees for node in tree if isinstance(node, Leaf)]


def _keep_likeliest(leaf: Leaf, count: int) -> None:
    total = sum(leaf.probabilities[:count])
    leaf.labels = leaf.labels[:count]
    leaf.probabilities = [probability / total for probability in leaf.probabilities[:count]]


def repeats_itself(transitions: Transitions, digests: np.ndarray) -> bool:
    """Tell whether situations recurred often enough, and always led to the same next state.

    A situation is an action and the two states before it. `digests` are the states' hashes.
    """
    follows = transitions.ticks["follows"]
    older = np.roll(digests, 2) * np.roll(follows, 1)
    situations = (transitions.ticks["action"] + 7 * np.roll(digests, 1) + 1_000_003 * older)[
        follows
    ]
    distinct, steps = (
        len(np.unique(situations)),
        np.unique(situations + 998_244_353 * digests[follows]),
    )
    return len(situations) - distinct >= _LEAST_REPEATS and len(steps) == distinct
