"""An episode of a world that shows objects: its recorder, checks and DataFrames."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fml_datasets.episode import Episode, Origin, Recorder
from fml_engine.contract.board import Objects, joined_objects
from fml_engine.contract.deltas import NEW, OLD, Deltas
from fml_engine.contract.observation import ACTIONS, CATEGORIES, Kind, Observation, Outcome

Ids = NDArray[np.int32]

_TRANSITION = "episode game level tick action reward score health outcome terminated truncated"
_OBJECT = "episode tick id type x y w h ox oy"


class Frame(NamedTuple):
    """All but the objects of one tick."""

    action: str  # the one that led here; NIL in the first frame
    score: float
    health: int
    resources: Mapping[str, float]
    actions: tuple[str, ...]


@dataclass(frozen=True, eq=False, repr=False)
class ObjectEpisode(Episode):
    """Delta-encoded: the first frame lists every object, and each later one what changed."""

    kind: ClassVar[Kind] = "objects"
    origin: Origin
    type_names: tuple[str, ...]
    categories: tuple[str, ...]  # of each type
    frames: list[Frame]
    changed: Objects  # [changes]: the new or different objects of each frame in turn, by id
    changed_starts: Ids  # [frames + 1]: frame f has the rows from entry f up to entry f + 1
    gone: Ids  # [removals]: the ids that left in each frame in turn
    gone_starts: Ids  # [frames + 1], as `changed_starts`
    outcome: Outcome
    terminated: bool

    def __len__(self) -> int:
        return len(self.frames) - 1

    def __repr__(self) -> str:
        origin = self.origin
        return f"Episode({origin.game} level {origin.level}, {len(self)} ticks, {self.outcome})"

    @property
    def size(self) -> int:
        return len(self.frames) + len(self.changed)

    def deltas(self) -> Deltas:
        """Return what each transition did to the visible objects."""
        frames = np.arange(len(self.frames), dtype=np.int32)
        ids, changed_at = self.changed["id"], np.repeat(frames, np.diff(self.changed_starts))
        by_id = np.argsort(ids, kind="stable")
        again = np.flatnonzero(np.diff(ids[by_id]) == 0)
        lasts = by_id[np.searchsorted(ids[by_id], self.gone, "right") - 1]
        rows = np.concatenate([by_id[again], lasts, np.arange(len(ids))])
        gone_at = np.repeat(frames, np.diff(self.gone_starts))
        steps = np.concatenate([changed_at[by_id[again + 1]], gone_at, changed_at]) - 1
        signs = np.repeat(np.array([OLD, NEW], np.int8), [len(rows) - len(ids), len(ids)])
        kept = np.flatnonzero((steps >= 0) & ~self.changed["hidden"][rows])
        kept = kept[np.argsort(steps[kept], kind="stable")]
        return Deltas(self.changed.take(rows[kept]), steps[kept], signs[kept])

    def observations(self, hidden: bool = False) -> Iterator[Observation]:
        ids, slots = np.unique(self.changed["id"], return_inverse=True)
        gone_slots = np.searchsorted(ids, self.gone)
        shown = ~self.changed["hidden"] | hidden
        latest = np.full(len(ids), -1)  # each id's current row of `changed`, or -1
        for tick, frame in enumerate(self.frames):
            rows = np.arange(self.changed_starts[tick], self.changed_starts[tick + 1])
            latest[slots[rows]] = np.where(shown[rows], rows, -1)
            latest[gone_slots[self.gone_starts[tick] : self.gone_starts[tick + 1]]] = -1
            last = tick == len(self)
            yield Observation(
                tick=tick,
                objects=self.changed.take(latest[latest >= 0]),
                type_names=self.type_names,
                categories=self.categories,
                width=self.origin.width,
                height=self.origin.height,
                block_size=self.origin.block_size,
                last_action=frame.action,
                actions=frame.actions,
                score=frame.score,
                health=frame.health,
                resources=dict(frame.resources),
                done=last,
                truncated=last and self.truncated,
                outcome=self.outcome if last else None,
            )


class ObjectRecorder(Recorder):
    """Keeps only what each tick changed."""

    def __init__(self, origin: Origin) -> None:
        self._origin, self._latest = origin, Observation()
        self._deltas: list[tuple[Frame, Objects, Ids]] = []

    def add(self, seen: Observation) -> None:
        self._deltas.append((_frame_of(seen), *difference(self._latest.objects, seen.objects)))
        self._latest = seen

    def finish(self) -> ObjectEpisode:
        last, (frames, changed, gone) = self._latest, zip(*self._deltas, strict=True)
        return ObjectEpisode(
            origin=self._origin,
            type_names=last.type_names,
            categories=last.categories,
            frames=list(frames),
            changed=joined_objects(changed),
            changed_starts=offsets_of([len(it) for it in changed]),
            gone=np.concatenate(gone),
            gone_starts=offsets_of([len(it) for it in gone]),
            outcome=last.outcome,
            terminated=last.done and not last.truncated,
        )


def episode_from(
    origin: Origin, first: Observation, frames: list[Frame], deltas: Deltas, last: Observation
) -> ObjectEpisode:
    """Return the episode of the later `frames`. In `deltas`, a new row follows its old one."""
    ids, steps, is_new = deltas.objects["id"], deltas.steps, deltas.signs == NEW
    is_gone = ~is_new
    is_gone[:-1] &= (ids[1:] != ids[:-1]) | (steps[1:] != steps[:-1])
    ticks = np.arange(-1, len(frames) + 1)
    changed_starts = np.searchsorted(steps[is_new], ticks) + len(first.objects)
    changed_starts[0] = 0
    return ObjectEpisode(
        origin=origin,
        type_names=last.type_names,
        categories=last.categories,
        frames=[_frame_of(first), *frames],
        changed=joined_objects([first.objects, deltas.objects.compress(is_new)]),
        changed_starts=changed_starts.astype(np.int32),
        gone=ids[is_gone],
        gone_starts=np.searchsorted(steps[is_gone], ticks).astype(np.int32),
        outcome=last.outcome,
        terminated=last.done and not last.truncated,
    )


def _frame_of(seen: Observation) -> Frame:
    return Frame(seen.last_action, seen.score, seen.health, seen.resources, seen.actions)


def visible_types(episodes: Iterable[ObjectEpisode]) -> dict[str, str]:
    """Return the category of each type that a player gets to see, by name."""
    return {
        episode.type_names[number]: episode.categories[number]
        for episode in episodes
        for number in np.unique(episode.changed["type"][~episode.changed["hidden"]])
    }


def difference(before: Objects, after: Objects) -> tuple[Objects, Ids]:
    """Return the objects that are new or different, and the ids that left. Both ascend by id."""
    if not len(before) or not len(after):
        return after.copy(), before["id"].copy()
    gone = np.empty(0, np.int32)
    if not np.array_equal(before["id"], after["id"]):
        places = np.minimum(np.searchsorted(before["id"], after["id"]), len(before) - 1)
        stayed = np.zeros(len(before), bool)
        stayed[places[before["id"][places] == after["id"]]] = True
        before, gone = before.take(places), before["id"][~stayed]
    # Whole words compare much faster than fields. The last one, `hidden`, never changes.
    old, new = (objects.view(np.int64).reshape(len(after), -1) for objects in (before, after))
    words = np.flatnonzero(old[:, :-1] != new[:, :-1])
    return after.take(np.unique(words // (new.shape[1] - 1))), gone


def offsets_of(counts: ArrayLike) -> Ids:
    """Return where each of some consecutive runs starts, and where the last one ends."""
    return np.concatenate(([0], np.cumsum(counts))).astype(np.int32)


def first_flaw(episode: ObjectEpisode) -> tuple[int, str] | None:
    """Validate an episode: return the frame and a description of its first flaw, or None."""
    origin, changed = episode.origin, episode.changed
    if not all(0 < length < 2**24 for length in (origin.width, origin.height, origin.block_size)):
        return 0, "width, height and block size must be from 1 to 16,777,215"
    if unknown := set(episode.categories) - set(CATEGORIES):
        return 0, f"unknown category {min(unknown)!r}"
    for tick, frame in enumerate(episode.frames):
        if unknown := {frame.action, *frame.actions} - set(ACTIONS):
            return tick, f"unknown action {min(unknown)!r}"

    ticks = np.arange(len(episode.frames))
    changed_at = np.repeat(ticks, np.diff(episode.changed_starts))
    gone_at = np.repeat(ticks, np.diff(episode.gone_starts))
    ids, first, slots = np.unique(changed["id"], return_index=True, return_inverse=True)
    if (unborn := ~np.isin(episode.gone, ids)).any():
        return gone_at[unborn][0], f"sprite {episode.gone[unborn][0]} leaves but never came"
    gone_slots = np.searchsorted(ids, episode.gone)
    left_at = np.full(len(ids), len(ticks))
    left_at[gone_slots] = gone_at
    again = np.ones(len(gone_slots), bool)
    again[np.unique(gone_slots, return_index=True)[1]] = False
    if again.any():
        return gone_at[again][0], f"sprite {episode.gone[again][0]} leaves twice"
    repeated = np.append(False, (np.diff(changed_at) == 0) & (np.diff(slots) <= 0))
    born = changed[first][slots]
    for wrong, flaw in (
        ((changed["id"] < 0) | (changed["id"] >= 2**30), "has an id outside 0 to 2**30"),
        (repeated[: len(changed)], "is listed twice"),
        (changed_at >= left_at[slots], "is listed after it left"),
        ((changed["type"] != born["type"]) | (changed["hidden"] != born["hidden"]), "changes type"),
        ((changed["type"] < 0) | (changed["type"] >= len(episode.type_names)), "has no type"),
    ):
        if wrong.any():
            return changed_at[wrong][0], f"sprite {changed['id'][wrong][0]} {flaw}"
    return None


def object_transitions(episodes: Sequence[ObjectEpisode]) -> Any:
    """Return a row for each transition: `tick` is before the action, later columns after it."""
    import pandas as pd

    held = sorted({name for each in episodes for frame in each.frames for name in frame.resources})
    rows = []
    for number, episode in enumerate(episodes):
        for tick, (before, after) in enumerate(pairwise(episode.frames)):
            last = tick == len(episode) - 1
            place = number, episode.origin.game, episode.origin.level, tick
            step = after.action, after.score - before.score, after.score, after.health
            ending = episode.outcome, episode.terminated, episode.truncated
            amounts = (after.resources.get(name, 0) for name in held)
            rows.append((*place, *step, *(ending if last else (None, False, False)), *amounts))
    return pd.DataFrame(rows, columns=_TRANSITION.split() + [f"resource_{name}" for name in held])


def object_rows(episodes: Sequence[ObjectEpisode]) -> Any:
    """Return a row for each visible object in each frame."""
    import pandas as pd

    names = pd.Index(sorted({name for episode in episodes for name in episode.type_names}))
    tables = []
    for number, episode in enumerate(episodes):
        ticks = [seen.objects for seen in episode.observations()]
        table = pd.DataFrame(joined_objects(ticks))
        table["episode"] = number
        table["tick"] = np.repeat(np.arange(len(ticks)), [len(objects) for objects in ticks])
        codes = names.get_indexer(episode.type_names)[table["type"]]
        table["type"] = pd.Categorical.from_codes(codes, names)
        tables.append(table[_OBJECT.split()])
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=_OBJECT.split())
