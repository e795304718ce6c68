"""Explain each birth: as a change of type, as the child of something nearby, or by its place."""

import math
from collections import Counter, defaultdict
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from fml.models.objects.compiled.codes import MAX_BIRTH_RULES, MAX_RULES_PER_PARENT, Anchor
from fml.models.objects.schema import WORLD, BirthRule
from fml.models.objects.tracks import Tracks
from fml_engine.contract.observation import Objects

_NEARBY_PLACES = 8  # how much vaguer "somewhere near the parent" is than one exact place


class _Cause(NamedTuple):
    kind: str  # "becomes", "bears", "bears nearby" for a child that moved at once, or "place"
    parent: int
    anchor: Anchor = Anchor.NEW
    offset: tuple[float, float] = (0.0, 0.0)


class _Parent(NamedTuple):
    id: int
    heading: tuple[float, float]


class Lineage(NamedTuple):
    successions: pd.DataFrame  # births that changed a type, with old_id and old_type
    rules: list[BirthRule]
    children: pd.DataFrame  # frame, the parent's id (-1 for the world), and rule


def find_parents(tracks: Tracks) -> Lineage:
    """Cover the births greedily, by count x log(rate / background rate)."""
    births = tracks.births
    candidates = _candidates(tracks)
    exposure, transitions = _object_ticks(tracks), len(tracks.frames) - len(tracks.episodes)
    removed = Counter(tracks.removals["type"])
    cells = float((tracks.frames.eval("width * height / block ** 2")).mean())
    frames, totals = births["frame"].to_numpy(), Counter(births["type"])
    headings = list(zip(births["ox"], births["oy"], strict=True))

    def worth(key: tuple[int, _Cause], count: int) -> float:
        child, cause = key
        background = totals[child] / (transitions * cells)
        if cause.kind == "place":
            return count * math.log(count / transitions / background) - math.log(cells)
        chances = removed[cause.parent] if cause.kind == "becomes" else exposure[cause.parent]
        chances *= _NEARBY_PLACES if cause.kind == "bears nearby" else 1
        both_avatars = tracks.categories[child] == tracks.categories[cause.parent] == "avatar"
        if cause.kind == "becomes" and both_avatars:
            return math.inf
        return count * math.log(count / max(chances, count) / background) - 1

    rules: list[BirthRule] = []
    successions, children = [], []
    open_births, used = set(range(len(births))), set()
    parentless: set[int] = set()
    while candidates and len(rules) < MAX_BIRTH_RULES - len(tracks.names):
        (child, cause), parents = max(candidates.items(), key=lambda it: worth(it[0], len(it[1])))
        if worth((child, cause), len(parents)) <= 0:
            break
        del candidates[child, cause]
        if cause.kind == "becomes":
            for birth, parent in list(parents.items()):
                if (frames[birth], parent.id) in used:
                    del parents[birth]
                else:
                    used.add((frames[birth], parent.id))
                    successions.append((birth, parent.id, cause.parent))
        elif cause.kind == "place":
            parentless |= parents.keys()
        elif sum(rule.parent == cause.parent for rule in rules) < MAX_RULES_PER_PARENT:
            inherited = sum(parent.heading == headings[birth] for birth, parent in parents.items())
            inherits = inherited > max(Counter(headings[birth] for birth in parents).values())
            children += [(frames[birth], it.id, len(rules)) for birth, it in parents.items()]
            rules.append(BirthRule(cause.parent, child, cause.anchor, cause.offset, inherits))
        open_births -= parents.keys()
        for key in [key for key in candidates if key[0] == child]:
            candidates[key] = {b: it for b, it in candidates[key].items() if b in open_births}
            if not candidates[key]:
                del candidates[key]

    for child, orphans in births.iloc[sorted(open_births | parentless)].groupby("type"):
        places = orphans[["x", "y"]].div(tracks.at(orphans, "block"), axis=0)
        x, y = places.value_counts().index[0]
        children += [(frame, -1, len(rules)) for frame in orphans["frame"]]
        rules.append(BirthRule(WORLD, int(child), Anchor.PLACE, (float(x), float(y))))

    order = sorted(range(len(rules)), key=lambda index: rules[index].parent)
    links = np.array(successions, int).reshape(-1, 3)
    born = pd.DataFrame(np.array(children, int).reshape(-1, 3), columns=["frame", "id", "rule"])
    return Lineage(
        births.iloc[links[:, 0]].assign(old_id=links[:, 1], old_type=links[:, 2]),
        [rules[index] for index in order],
        born.assign(rule=np.argsort(order)[born["rule"]]),
    )


def _object_ticks(tracks: Tracks) -> np.ndarray:
    """Return, for each type, how many ticks its objects have lived in all."""
    ticks = np.zeros(len(tracks.names))
    for events, sign in ((tracks.starts, 1), (tracks.births, 1), (tracks.removals, -1)):
        remaining = tracks.first_frames[tracks.at(events, "episode") + 1] - events["frame"]
        ticks += sign * np.bincount(events["type"], remaining, len(ticks))
    return ticks


def _candidates(tracks: Tracks) -> dict[tuple[int, _Cause], dict[int, _Parent]]:
    """Return, by child type and cause, the births that it could explain and by which parent."""
    births = tracks.births[["type", "x", "y"]].to_numpy().tolist()
    by_frame = tracks.births.groupby("frame").indices
    gone = set(zip(tracks.removals["frame"], tracks.removals["id"], strict=True))
    born = set(zip(tracks.births["frame"], tracks.births["id"], strict=True))
    movable = set(tracks.changes["type"]) | {
        kind for kind, name in enumerate(tracks.categories) if name in ("avatar", "movable", "npc")
    }
    blocks = tracks.frames["block"].to_numpy()
    found: dict[tuple[int, _Cause], dict[int, _Parent]] = defaultdict(dict)
    for frame, before, after in tracks.scenes(set(by_frame)):
        block = int(blocks[frame])
        for birth in by_frame[frame]:
            child, x, y = births[birth]
            # Any jump can end in another avatar, and other things move by a block at most.
            reach = 2**31 if tracks.categories[child] == "avatar" else block
            place = _Cause("place", WORLD, Anchor.PLACE, (x / block, y / block))
            causes = [(place, _Parent(-1, (0, 0)))]
            for key, kind, dx, dy, heading in _near(after, x, y, block):
                if (frame, key) not in born:
                    causes += [
                        (cause, _Parent(key, heading))
                        for cause in _after_moving(kind, dx, dy, heading, block)
                    ]
            for key, kind, dx, dy, heading in _near(before, x, y, reach):
                if dx == dy == 0:
                    causes.append((_Cause("bears", kind, Anchor.OLD), _Parent(key, heading)))
                if (frame, key) not in gone:
                    continue
                if dx == dy == 0 or kind in movable:
                    causes.append((_Cause("becomes", kind), _Parent(key, heading)))
                if max(abs(dx), abs(dy)) <= block:
                    unmoved = _after_moving(kind, dx, dy, heading, block)
                    causes += [(cause, _Parent(key, heading)) for cause in unmoved]
            for cause, parent in causes:
                found[child, cause].setdefault(birth, parent)
    return dict(found)


def _near(objects: Objects, x: int, y: int, reach: int) -> list[Any]:
    """Return id, type, offset to (x, y) and heading of the objects within reach, nearest first."""
    dx, dy = x - objects["x"].astype(int), y - objects["y"].astype(int)
    near = np.flatnonzero(np.maximum(abs(dx), abs(dy)) <= reach)
    near = near[np.argsort(abs(dx[near]) + abs(dy[near]), kind="stable")]
    rows = zip(objects[near].tolist(), dx[near].tolist(), dy[near].tolist(), strict=True)
    return [(row[0], row[1], across, down, row[6:8]) for row, across, down in rows]


def _after_moving(
    kind: int, dx: int, dy: int, heading: tuple[float, float], block: int
) -> list[_Cause]:
    causes = [_Cause("bears nearby", kind)]
    ahead = abs(dx - heading[0] * block) < 1 and abs(dy - heading[1] * block) < 1
    if ahead and heading != (0, 0):
        causes.append(_Cause("bears", kind, Anchor.AHEAD))
    if dx % block == dy % block == 0:
        causes.append(_Cause("bears", kind, Anchor.NEW, (dx / block, dy / block)))
    return causes
