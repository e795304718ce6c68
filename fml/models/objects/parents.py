"""Explain each birth: as a change of type, as the child of something nearby, or by its place."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd

from fml.models.objects.causes import Kind, possible_causes
from fml.models.objects.compiled.codes import MAX_BIRTH_RULES, MAX_RULES_PER_PARENT, Anchor
from fml.models.objects.schema import WORLD, BirthRule
from fml.models.objects.tracks import Tracks

_NEARBY_PLACES = 8  # how much vaguer "somewhere near the parent" is than one exact place


class Lineage(NamedTuple):
    successions: pd.DataFrame  # births that changed a type, with old_id and old_type
    rules: list[BirthRule]
    children: pd.DataFrame  # frame, the parent's id (-1 for the world), and rule


def find_parents(tracks: Tracks) -> Lineage:
    """Cover the births greedily, by count x log(rate / background rate)."""
    births, links = tracks.births, possible_causes(tracks)
    links["frame"] = births["frame"].to_numpy()[links["birth"]]
    causes = links.drop_duplicates("cause")
    worth, rows_of = _appraiser(tracks, causes), links.groupby("cause").indices
    rules: list[BirthRule] = []
    heirs, children = links[:0], [links[:0].assign(rule=0)]
    unexplained, orphaned = np.ones(len(births), bool), np.zeros(len(births), bool)
    numbers, owners = links["cause"].to_numpy(), links["birth"].to_numpy()
    while len(numbers) and len(rules) < MAX_BIRTH_RULES - len(tracks.names):
        worths = worth(np.bincount(numbers, minlength=len(causes)))
        best = int(worths.argmax())
        if worths[best] <= 0:
            break
        own = links.iloc[rows_of[best]]
        own, cause = own[unexplained[own["birth"]]], next(own[:1].itertuples())
        if cause.kind == Kind.BECOMES:
            known, heirs = len(heirs), pd.concat([heirs, own]).drop_duplicates(["frame", "id"])
            own = heirs[known:]
        elif cause.parent != WORLD and _has_room(rules, cause.parent):
            children.append(own.assign(rule=len(rules)))
            place = Anchor(cause.anchor), (cause.dx + 0.0, cause.dy + 0.0)
            rules.append(BirthRule(cause.parent, cause.child, *place, _inherits(births, own)))
        else:
            orphaned[own["birth"]] = True
        unexplained[own["birth"]] = False
        left = unexplained[owners] & (numbers != best)
        numbers, owners = numbers[left], owners[left]

    for child, orphans in births[orphaned | unexplained].groupby("type"):
        places = orphans[["x", "y"]].div(tracks.at(orphans, "block"), axis=0)
        x, y = places.value_counts().index[0]
        children.append(orphans.assign(id=-1, rule=len(rules)))
        rules.append(BirthRule(WORLD, int(child), Anchor.PLACE, (float(x), float(y))))

    order = sorted(range(len(rules)), key=lambda index: rules[index].parent)
    born = pd.concat([it[["frame", "id", "rule"]] for it in children], ignore_index=True)
    olds = {"old_id": heirs["id"].to_numpy(), "old_type": heirs["parent"].to_numpy()}
    return Lineage(
        births.iloc[heirs["birth"]].assign(**olds),
        [rules[index] for index in order],
        born.assign(rule=np.argsort(order)[born["rule"]]),
    )


def _has_room(rules: list[BirthRule], parent: int) -> bool:
    return sum(rule.parent == parent for rule in rules) < MAX_RULES_PER_PARENT


def _inherits(births: pd.DataFrame, links: pd.DataFrame) -> bool:
    """Is the parent's heading a better guess at the child's than any fixed one?"""
    headings = births[["ox", "oy"]].iloc[links["birth"]]
    inherited = (headings.to_numpy() == links[["ox", "oy"]].to_numpy()).all(axis=1)
    return bool(inherited.sum() > headings.value_counts().max())


def _appraiser(tracks: Tracks, causes: pd.DataFrame) -> Callable[[np.ndarray], np.ndarray]:
    """Return a function from the births that each cause would explain to its worth."""
    child, kind, parent = (causes[name].to_numpy(int) for name in ("child", "kind", "parent"))
    born, removed = (
        np.bincount(it["type"], minlength=len(tracks.names))
        for it in (tracks.births, tracks.removals)
    )
    transitions = len(tracks.frames) - len(tracks.episodes)
    cells = np.mean(tracks.frames["width"] / tracks.frames["block"] ** 2 * tracks.frames["height"])
    background = born[child] / (transitions * cells)
    chances = np.where(kind == Kind.BECOMES, removed[parent], _object_ticks(tracks)[parent])
    chances[kind == Kind.BEARS_NEARBY] *= _NEARBY_PLACES
    chances[kind == Kind.PLACE] = transitions
    prices = np.where(kind == Kind.PLACE, np.log(cells), 1)
    avatars = np.isin(tracks.categories, "avatar")
    prices[(kind == Kind.BECOMES) & avatars[child] & avatars[parent]] = -np.inf

    def worth(counts: np.ndarray) -> np.ndarray:
        some = np.maximum(counts, 1)
        gains = some * np.log(some / np.maximum(chances, some) / background)
        return np.where(counts > 0, gains - prices, 0)

    return worth


def _object_ticks(tracks: Tracks) -> np.ndarray:
    """Return, for each type, how many ticks its objects have lived in all."""
    ticks = np.zeros(len(tracks.names))
    for events, sign in ((tracks.starts, 1), (tracks.births, 1), (tracks.removals, -1)):
        remaining = tracks.first_frames[tracks.at(events, "episode") + 1] - 1 - events["frame"]
        ticks += sign * np.bincount(events["type"], remaining, len(ticks))
    return ticks
