"""Explain each birth: as a change of type, as the child of something nearby, or by its place.

This is a greedy set cover. A cause that explains n births, in m trials, scores the
log-likelihood ratio `n log((n / m) / background)` less a penalty, where the background is the
child's birth rate per cell and tick. The best cause takes its births, until none scores above 0.
Births without a parent get one rule for each type.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd

from fml.models.objects.birth_causes import CauseKind, possible_causes
from fml.models.objects.compiled.codes import MAX_BIRTH_RULES, MAX_RULES_PER_PARENT, Anchor
from fml.models.objects.schema import WORLD, BirthRule
from fml.models.objects.tracks import Tracks

_NEARBY_PLACES = 8  # how much vaguer "somewhere near the parent" is than one exact place


class Lineage(NamedTuple):
    successions: pd.DataFrame  # births that changed a type, with old_id and old_type
    rules: list[BirthRule]
    children: pd.DataFrame  # frame, the parent's id (-1 for the world), and rule


def find_parents(tracks: Tracks) -> Lineage:
    """Return the changes of type, the birth rules sorted by parent, and each rule's births."""
    births, links = tracks.births, possible_causes(tracks)
    links["frame"] = births["frame"].to_numpy()[links["birth"]]
    causes = links.drop_duplicates("cause")
    score, rows_of = _scorer(tracks, causes), links.groupby("cause").indices
    rules: list[BirthRule] = []
    heirs, children = links[:0], [links[:0].assign(rule=0)]
    unexplained, orphaned = np.ones(len(births), bool), np.zeros(len(births), bool)
    numbers, owners = links["cause"].to_numpy(), links["birth"].to_numpy()
    while len(numbers) and len(rules) < MAX_BIRTH_RULES - len(tracks.names):
        scores = score(np.bincount(numbers, minlength=len(causes)))
        best = int(scores.argmax())
        if scores[best] <= 0:
            break
        covered = links.iloc[rows_of[best]]
        covered, cause = covered[unexplained[covered["birth"]]], next(covered[:1].itertuples())
        if cause.kind == CauseKind.BECOMES:
            known, heirs = len(heirs), pd.concat([heirs, covered]).drop_duplicates(["frame", "id"])
            covered = heirs[known:]
        elif cause.parent != WORLD and _has_room(rules, cause.parent):
            children.append(covered.assign(rule=len(rules)))
            place = Anchor(cause.anchor), (cause.dx + 0.0, cause.dy + 0.0)
            rules.append(BirthRule(cause.parent, cause.child, *place, _inherits(births, covered)))
        else:
            orphaned[covered["birth"]] = True
        unexplained[covered["birth"]] = False
        left = unexplained[owners] & (numbers != best)
        numbers, owners = numbers[left], owners[left]

    for child, orphans in births[orphaned | unexplained].groupby("type"):
        places = orphans[["x", "y"]].div(tracks.at(orphans, "block"), axis=0)
        x, y = places.value_counts().index[0]
        children.append(orphans.assign(id=-1, rule=len(rules)))
        rules.append(BirthRule(WORLD, int(child), Anchor.PLACE, (float(x), float(y))))

    order = sorted(range(len(rules)), key=lambda index: rules[index].parent)
    born = pd.concat([table[["frame", "id", "rule"]] for table in children], ignore_index=True)
    olds = {"old_id": heirs["id"].to_numpy(), "old_type": heirs["parent"].to_numpy()}
    return Lineage(
        births.iloc[heirs["birth"]].assign(**olds),
        [rules[index] for index in order],
        born.assign(rule=np.argsort(order)[born["rule"]]),
    )


def _has_room(rules: list[BirthRule], parent: int) -> bool:
    return sum(rule.parent == parent for rule in rules) < MAX_RULES_PER_PARENT


def _inherits(births: pd.DataFrame, links: pd.DataFrame) -> bool:
    """Tell whether the parent's heading predicts the child's better than any fixed heading."""
    headings = births[["ox", "oy"]].iloc[links["birth"]]
    inherited = (headings.to_numpy() == links[["ox", "oy"]].to_numpy()).all(axis=1)
    return bool(inherited.sum() > headings.value_counts().max())


def _scorer(tracks: Tracks, causes: pd.DataFrame) -> Callable[[np.ndarray], np.ndarray]:
    """Return a function from the number of births that each cause would explain to its score."""
    child, kind, parent = (causes[name].to_numpy(int) for name in ("child", "kind", "parent"))
    born, removed = (
        np.bincount(table["type"], minlength=len(tracks.names))
        for table in (tracks.births, tracks.removals)
    )
    transitions = len(tracks.frames) - len(tracks.episodes)
    cells = np.mean(tracks.frames["width"] / tracks.frames["block"] ** 2 * tracks.frames["height"])
    background = born[child] / (transitions * cells)
    trials = np.where(kind == CauseKind.BECOMES, removed[parent], _object_ticks(tracks)[parent])
    trials[kind == CauseKind.BEARS_NEARBY] *= _NEARBY_PLACES
    trials[kind == CauseKind.PLACE] = transitions
    penalties = np.where(kind == CauseKind.PLACE, np.log(cells), 1)
    avatars = np.isin(tracks.categories, "avatar")
    changes_avatar = (kind == CauseKind.BECOMES) & avatars[child] & avatars[parent]
    penalties[changes_avatar] = -np.inf  # so it goes first

    def score(counts: np.ndarray) -> np.ndarray:
        some = np.maximum(counts, 1)
        gains = some * np.log(some / np.maximum(trials, some) / background)
        return np.where(counts > 0, gains - penalties, 0)

    return score


def _object_ticks(tracks: Tracks) -> np.ndarray:
    """Return, for each type, how many ticks its objects have lived in all."""
    ticks = np.zeros(len(tracks.names))
    for events, sign in ((tracks.starts, 1), (tracks.births, 1), (tracks.removals, -1)):
        remaining = tracks.first_frames[tracks.at(events, "episode") + 1] - 1 - events["frame"]
        ticks += sign * np.bincount(events["type"], remaining, len(ticks))
    return ticks
