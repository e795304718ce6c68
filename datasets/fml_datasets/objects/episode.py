"""One episode, kept as its first frame and what each tick changed."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fml_engine.contract.observation import (
    ACTIONS,
    CATEGORIES,
    OBJECT,
    Kind,
    Objects,
    Observation,
    Outcome,
)

Ids = NDArray[np.int32]


class Origin(NamedTuple):
    """Where an episode was played, and the board that it was played on."""

    game: str
    digest: str  # of the game; "" in an imported trace
    level: int
    seed: int
    policy: str
    width: int
    height: int
    block_size: int


class Frame(NamedTuple):
    """All but the objects of one tick."""

    action: str  # the one that led here; NIL in the first frame
    score: float
    health: int
    resources: dict[str, int]
    actions: tuple[str, ...]


@dataclass(frozen=True, eq=False, repr=False)
class ObjectEpisode:
    """Frame 0 is the state before play; transition `t` leads from frame `t` to frame `t + 1`."""

    kind: ClassVar[Kind] = "objects"
    origin: Origin
    type_names: tuple[str, ...]
    categories: tuple[str, ...]
    frames: list[Frame]
    changed: Objects  # the objects that are new or different, frame after frame, by id in each
    changed_starts: Ids  # frame f owns changed[changed_starts[f] : changed_starts[f + 1]]
    gone: Ids  # the ids that left, likewise
    gone_starts: Ids
    outcome: Outcome
    terminated: bool  # the game's rules ended it; otherwise a step limit did

    def __len__(self) -> int:
        return len(self.frames) - 1

    def __repr__(self) -> str:
        origin = self.origin
        return f"Episode({origin.game} level {origin.level}, {len(self)} ticks, {self.outcome})"

    @property
    def truncated(self) -> bool:
        return not self.terminated

    @property
    def size(self) -> int:
        return len(self.frames) + len(self.changed)

    def observations(self, hidden: bool = False) -> Iterator[Observation]:
        """Rebuild what was seen at each frame; `hidden` adds the hidden sprites."""
        ids, slots = np.unique(self.changed["id"], return_inverse=True)
        gone_slots = np.searchsorted(ids, self.gone)
        shown = ~self.changed["hidden"] | hidden
        latest = np.full(len(ids), -1)
        for tick, frame in enumerate(self.frames):
            rows = np.arange(self.changed_starts[tick], self.changed_starts[tick + 1])
            latest[slots[rows]] = np.where(shown[rows], rows, -1)
            latest[gone_slots[self.gone_starts[tick] : self.gone_starts[tick + 1]]] = -1
            last = tick == len(self)
            yield Observation(
                objects=self.changed.take(latest[latest >= 0]),
                type_names=self.type_names,
                categories=self.categories,
                width=self.origin.width,
                height=self.origin.height,
                block_size=self.origin.block_size,
                tick=tick,
                last_action=frame.action,
                actions=frame.actions,
                score=frame.score,
                health=frame.health,
                resources=dict(frame.resources),
                done=last,
                truncated=last and self.truncated,
                outcome=self.outcome if last else None,
            )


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


def starts_of(counts: list[int]) -> Ids:
    return np.concatenate(([0], np.cumsum(counts))).astype(np.int32)


def join_objects(pieces: list[Objects]) -> Objects:
    """Concatenate as raw bytes, which is many times faster than field by field."""
    return np.frombuffer(b"".join(piece.tobytes() for piece in pieces), OBJECT)


def first_flaw(episode: ObjectEpisode) -> tuple[int, str] | None:
    """Return the frame and the nature of something that no real episode has, if there is one."""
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
    if (strangers := ~np.isin(episode.gone, ids)).any():
        return gone_at[strangers][0], f"sprite {episode.gone[strangers][0]} leaves but never came"
    gone_slots = np.searchsorted(ids, episode.gone)
    left_at = np.full(len(ids), len(ticks))
    left_at[gone_slots] = gone_at
    again = np.ones(len(gone_slots), bool)
    again[np.unique(gone_slots, return_index=True)[1]] = False
    if again.any():
        return gone_at[again][0], f"sprite {episode.gone[again][0]} leaves twice"
    repeated = np.append(False, (np.diff(changed_at) == 0) & (np.diff(slots) <= 0))
    born = changed[first][slots]
    for wrong, nature in (
        ((changed["id"] < 0) | (changed["id"] >= 2**30), "has an id outside 0 to 2**30"),
        (repeated[: len(changed)], "is listed twice"),
        (changed_at >= left_at[slots], "is listed after it left"),
        ((changed["type"] != born["type"]) | (changed["hidden"] != born["hidden"]), "changes type"),
        ((changed["type"] < 0) | (changed["type"] >= len(episode.type_names)), "has no type"),
    ):
        if wrong.any():
            return changed_at[wrong][0], f"sprite {changed['id'][wrong][0]} {nature}"
    return None
