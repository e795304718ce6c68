"""Turn a stream of observations into an episode."""

import numpy as np

from fml_datasets.arrays.episode import ArrayRecorder
from fml_datasets.fluents.episode import FluentRecorder
from fml_datasets.objects.episode import (
    Frame,
    Ids,
    ObjectEpisode,
    Origin,
    difference,
    join_objects,
    starts_of,
)
from fml_engine.contract.observation import Objects, Observation
from fml_engine.contract.state import Game


def start_recording(
    game: Game, level: int, seed: int, policy: str, first: Observation
) -> "Recorder | ArrayRecorder | FluentRecorder":
    """Give it `observe_all` of the first state, and then of the state after each step."""
    board = first.width, first.height, first.block_size
    if first.grid is not None:
        board = np.shape(first.grid)[-1], len(first.grid), 1
    origin = Origin(game.name, game.digest, level, seed, policy, *board)
    if first.turn:
        return FluentRecorder(origin, first)
    shows_objects = first.grid is None and first.values is None
    return Recorder(origin, first) if shows_objects else ArrayRecorder(origin, first)


class Recorder:
    def __init__(self, origin: Origin, first: Observation) -> None:
        self._origin = origin
        self._frames: list[Frame] = []
        self._changed: list[Objects] = []
        self._gone: list[Ids] = []
        self._keep(first, first.objects, np.empty(0, np.int32))

    def add(self, seen: Observation) -> None:
        self._keep(seen, *difference(self._latest.objects, seen.objects))

    def finish(self) -> ObjectEpisode:
        """Return the episode so far. Unless the game's rules ended it, it counts as truncated."""
        last = self._latest
        return ObjectEpisode(
            origin=self._origin,
            type_names=last.type_names,
            categories=last.categories,
            frames=list(self._frames),
            changed=join_objects(self._changed),
            changed_starts=starts_of([len(changed) for changed in self._changed]),
            gone=np.concatenate(self._gone),
            gone_starts=starts_of([len(gone) for gone in self._gone]),
            outcome=last.outcome,
            terminated=last.done and not last.truncated,
        )

    def _keep(self, seen: Observation, changed: Objects, gone: Ids) -> None:
        frame = Frame(seen.last_action, seen.score, seen.health, seen.resources, seen.actions)
        self._frames.append(frame)
        self._changed.append(changed)
        self._gone.append(gone)
        self._latest = seen
