"""Remove probabilities from trees where they come from noise, and not from a random game."""

import numpy as np

from fml.models.core.table import Leaf, Tree
from fml.models.objects.compiled.codes import Change, Stage
from fml.models.objects.schema import Schema, Target
from fml.models.objects.transitions import Transitions

_RARE = 0.02  # probability
_LEAST_CASES = 5  # of a rare effect that is not noise
_LEAST_REPEATS = 100  # transitions that repeat an earlier situation
_MOST_ERRORS = 0.05  # training errors of the likeliest labels, per transition


def prune_rare_outcomes(schema: Schema, target: Target, tree: Tree) -> None:
    """Where chance is unusual, remove the leaf labels that look like noise, in place.

    Those are the labels under 2% that have few cases. Two kinds go whatever their cases: a
    collision, whose label is only inferred, and a win in the largest leaf, which has no known
    cause, so that planners would chase it everywhere.
    """
    if not is_usually_deterministic(schema, target):
        return
    leaves = _leaves([tree])
    largest = max(leaves, key=lambda leaf: leaf.cases)

    def is_noise(leaf: Leaf, label: int, probability: float) -> bool:
        is_win = target.stage == Stage.ENDING and target.effects[label].change == Change.WIN
        return probability < _RARE and (
            round(probability * leaf.cases) < _LEAST_CASES
            or target.stage == Stage.COLLISION
            or (is_win and leaf is largest)
        )

    for leaf in leaves:
        pairs = zip(leaf.labels, leaf.probabilities, strict=True)
        _keep(leaf, [at for at, pair in enumerate(pairs) if at == 0 or not is_noise(leaf, *pair)])


def determinise(trees: list[Tree], frames: int, repeats: bool) -> None:
    """Keep only each leaf's likeliest label, in place, if the game looks deterministic.

    It does if the trees make few errors in so many `frames`, and the game `repeats` itself. A
    planner can then rely on its plan.
    """
    errors = sum(leaf.cases * (1 - leaf.probabilities[0]) for leaf in _leaves(trees))
    if 0 < errors < _MOST_ERRORS * frames and repeats:
        for leaf in _leaves(trees):
            _keep(leaf, [0])


def is_usually_deterministic(schema: Schema, target: Target) -> bool:
    """Tell whether a target is about a contact, the game, the avatar or what it pushes."""
    if target.stage in (Stage.MOVE, Stage.TURN, Stage.FATE):
        return schema.types[target.types[0]].role in ("avatar", "pushable")
    return target.stage not in (Stage.BIRTH, Stage.HEADING)


def _leaves(trees: list[Tree]) -> list[Leaf]:
    return [node for tree in trees for node in tree if isinstance(node, Leaf)]


def _keep(leaf: Leaf, places: list[int]) -> None:
    """Keep the labels at these places of a leaf, and renormalise."""
    total = sum(leaf.probabilities[at] for at in places)
    leaf.labels = [leaf.labels[at] for at in places]
    leaf.probabilities = [leaf.probabilities[at] / total for at in places]


def repeats_itself(transitions: Transitions, digests: np.ndarray) -> bool:
    """Tell whether situations recurred often enough, and always had the same result.

    A situation is an action and the two states before it. A result is the next state, the reward
    and the outcome. `digests` are the states' hashes. The last steps of the longest episodes are
    left out, since a time limit may have ended them.
    """
    ticks, lengths = transitions.ticks, np.diff(transitions.first_frames)
    compared = ticks["follows"].copy()
    compared[np.asarray(transitions.first_frames)[1:][lengths == lengths.max()] - 1] = False
    older = np.roll(digests, 2) * np.roll(ticks["follows"], 1)
    situations = (ticks["action"] + 7 * np.roll(digests, 1) + 1_000_003 * older)[compared]
    rewards = np.unique(ticks["gain"], return_inverse=True)[1]
    results = (digests + 31 * ticks["outcome"] + 65_537 * rewards)[compared]
    distinct, steps = len(np.unique(situations)), len(np.unique(situations + 998_244_353 * results))
    return len(situations) - distinct >= _LEAST_REPEATS and steps == distinct
