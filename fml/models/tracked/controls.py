"""Find the avatar, the direction of each action, and whether actions stick.

For a type of which there is at most one, let p be the share of an action's ticks in which it goes
in a direction, and q that share in the other ticks. The direction belongs to the action with the
highest two-proportion z-score, if that is above 4 and the action does not win the opposite one too.
The avatar is the type with the highest sum of squared scores. There may be none.
"""

from typing import NamedTuple

import numpy as np

from fml.models.tracked.schema import DIRECTIONS

_SIGNIFICANT = 4.0
_LEAST_STICKINESS, _MOST_STICKINESS, _LEAST_CASES = 0.03, 0.4, 5
_PROMPT = 0.6  # of the presses of a direction are followed by that move


class Steps(NamedTuple):
    """One type's moves in the ticks that it lived through."""

    actions: np.ndarray  # [ticks]
    moves: np.ndarray  # [ticks, 2]: the signs of dx and dy
    earlier: np.ndarray  # [ticks]: the action before, or -1


def z_scores(steps: Steps, action_count: int) -> np.ndarray:
    """Return [directions, actions]."""
    goes = (steps.moves @ np.array(DIRECTIONS).T > 0).T
    pressed, total = np.bincount(steps.actions, minlength=action_count), max(1, len(steps.actions))
    hits = np.array([np.bincount(steps.actions, it, action_count) for it in goes])
    others, usual = np.maximum(total - pressed, 1), hits.sum(axis=1, keepdims=True) / total
    pressed = np.maximum(pressed, 1)
    gaps = hits / pressed - (usual * total - hits) / others
    return np.asarray(gaps / np.sqrt(usual * (1 - usual) * (1 / pressed + 1 / others) + 1e-12))


def controllability(steps: Steps, action_count: int) -> float:
    best = z_scores(steps, action_count).max(axis=1)
    return float((best[best > _SIGNIFICANT] ** 2).sum())


def directed_actions(steps: Steps, action_count: int) -> list[int | None]:
    """Return the action of each of `DIRECTIONS`, if it has one."""
    scores = z_scores(steps, action_count)
    winners = np.where(scores.max(axis=1) > _SIGNIFICANT, scores.argmax(axis=1), -1).tolist()
    return [
        action
        if action >= 0 and action != winners[at ^ 2] and scores[:, action].argmax() == at
        else None
        for at, action in enumerate(winners)
    ]


def _vectors(directed: list[int | None], actions: np.ndarray) -> np.ndarray:
    """Return [ticks, 2]: the direction of each action."""
    return np.asarray(
        sum(np.outer(actions == it, way) for it, way in zip(directed, DIRECTIONS, strict=True))
    )


def stickiness(steps: Steps, directed: list[int | None]) -> float:
    """Return how often a move is repeated when another action is chosen, relative to when not."""
    last, pressed = _vectors(directed, steps.earlier), _vectors(directed, steps.actions)
    goes_on = last.any(axis=1) & (steps.moves == last).all(axis=1)
    is_same, obeys = steps.actions == steps.earlier, (steps.moves == pressed).all(axis=1)
    switches, repeats = last.any(axis=1) & ~is_same, last.any(axis=1) & is_same
    if goes_on[switches].sum() < _LEAST_CASES or not obeys[repeats].any():
        return 0.0
    share = float(goes_on[switches].mean() / obeys[repeats].mean())
    return share if _LEAST_STICKINESS < share < _MOST_STICKINESS else 0.0


def obedience(steps: Steps, directed: list[int | None]) -> tuple[bool, bool]:
    """Tell whether the avatar mostly moves when told to, and whether it must first turn."""
    pressed = _vectors(directed, steps.actions)
    obeys, is_told = (steps.moves == pressed).all(axis=1), pressed.any(axis=1)
    is_turn = (
        is_told & _vectors(directed, steps.earlier).any(axis=1) & (steps.actions != steps.earlier)
    )
    is_repeat = is_told & (steps.actions == steps.earlier)
    if not (is_turn.any() and is_repeat.any()):
        return False, False
    turns_first = obeys[is_turn].mean() < 0.3 * obeys[is_repeat].mean()
    return bool(obeys[is_told].mean() > _PROMPT), bool(turns_first)
