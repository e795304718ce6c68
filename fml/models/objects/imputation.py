"""Guess the last move of each removed object, which no observation shows.

A move is weighed by how often such an object makes it when nothing is in the way, by how
passable the things in its way are, and by how deadly those are that it then touches. Deadliness
and moves are estimated in turn.
"""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from fml.models.objects.compiled.codes import EDGE, STAY, TYPE_SLOTS, UNKNOWN, Gait, Probe
from fml.models.objects.labels import forwards
from fml.models.objects.lessons import Lessons, Rows
from fml.models.objects.schema import Question, Schema
from fml.models.objects.sensors import AROUND, free_move_groups, probes_of
from fml.models.objects.tables import build_table, ways_of
from fml.models.objects.tracks import Tracks
from fml.models.objects.units import step_in_pixels
from fml.models.table import Integers, Table, Tree
from fml_engine.contract.observation import Objects

_STAY_WEIGHT = 0.2  # many a stay was a blocked move
_BASE_HAZARD = 1e-3
_ROUNDS = 4
_BITS = np.arange(TYPE_SLOTS - 1)


@dataclass
class _Removal:
    frame: int
    id: int
    type: int
    labels: list[int]
    priors: list[float]
    boxes: Integers  # [moves, 4]: x, y, w and h after each
    touching: list[int] = field(default_factory=list)
    choice: int = 0


def impute_moves(
    tracks: Tracks, schema: Schema, lessons: Lessons, learn: Callable[[Table], Tree]
) -> pd.DataFrame:
    """Return frame, id and label for the moves that `lessons` has as `UNKNOWN`."""
    probes = [_probes(schema, question) for question in schema.questions]
    _, tables = lessons.rows(probes)
    # Avatars share their lot, so they are all counted under the first.
    pools = np.arange(len(schema.types))
    pools[list(schema.having("avatar"))] = min(schema.having("avatar"), default=0)
    survived, expected, passed = np.zeros((3, len(pools), len(_BITS)))
    priors: dict[tuple[int, int], tuple[list[int], list[float]]] = {}
    for question, rows in zip(schema.questions, tables, strict=True):
        if question.stage == "fate":
            survived += _by_type(pools, rows, Probe.TOUCHING, rows.labels == STAY)
        elif question.stage in ("move", "push") and UNKNOWN in rows.labels:
            table = build_table(schema, question, rows, free_move_groups(schema, question))
            if table is None:
                continue
            chances = rows.chances(learn(table), len(schema.moves))
            removed = rows.labels == UNKNOWN
            for probe, goes in zip(AROUND, ways_of(schema.moves), strict=True):
                tried = chances @ goes
                expected += _by_type(pools, rows, probe, tried)
                passed += _by_type(pools, rows, probe, np.where(removed, tried, goes[rows.labels]))
            for row in np.flatnonzero(removed):
                labels = np.union1d(STAY, np.flatnonzero(chances[row]))
                key = int(rows.frames[row]), int(rows.ids[row])
                priors[key] = labels.tolist(), chances[row, labels].tolist()

    removals = _removals(tracks, schema, priors)
    by_frame = defaultdict(list)
    for removal in removals:
        by_frame[removal.frame].append(removal)
    for frame, before, after in tracks.scenes(set(by_frame)):
        board = tracks.frames["width"].iat[frame], tracks.frames["height"].iat[frame]
        _note_touching(by_frame[frame], before, after, board)
    _choose(removals, pools, survived, np.minimum((passed + 0.1) / (expected + 0.1), 1))
    chosen = [(it.frame, it.id, it.labels[it.choice]) for it in removals]
    return pd.DataFrame(np.array(chosen, int).reshape(-1, 3), columns=["frame", "id", "label"])


def _probes(schema: Schema, question: Question) -> list[int]:
    if question.stage in ("move", "push"):
        return probes_of([[Probe.TYPE], AROUND, *free_move_groups(schema, question)])
    return [Probe.TYPE, Probe.TOUCHING] if question.stage == "fate" else []


def _by_type(pools: Integers, rows: Rows, probe: int, weights: np.ndarray) -> np.ndarray:
    """Sum the rows' weights by the object's own type and by each type that a probe read."""
    cases = pd.DataFrame({"own": rows.readings[Probe.TYPE], "met": rows.readings[probe]})
    weighted = pd.Series(rows.labels).map(rows.thinning) * weights
    sums = np.zeros((len(pools), len(_BITS)))
    for (own, met), weight in weighted.groupby([cases["own"], cases["met"]]).sum().items():
        sums[pools[int(own).bit_length() - 1]] += weight * (met >> _BITS & 1)
    return sums


def _removals(
    tracks: Tracks, schema: Schema, priors: dict[tuple[int, int], tuple[list[int], list[float]]]
) -> list[_Removal]:
    gone = tracks.removals
    fx, fy = forwards(tracks, schema.types, gone, ("ox", "oy"))
    found = []
    for it in gone.assign(fx=fx, fy=fy, block=tracks.at(gone, "block")).itertuples():
        step = step_in_pixels(schema.types[it.type].step, it.block)
        labels, weights, boxes = [], [], []
        for label, chance in zip(*priors.get((it.frame, it.id), ((), ())), strict=True):
            move = schema.moves[label]
            if move.gait == Gait.STEP:
                forward, side = int(move.forward * step), int(move.side * step)
                x = it.x + forward * it.fx + side * abs(it.fy)
                boxes.append((x, it.y + forward * it.fy + side * abs(it.fx), it.w, it.h))
                labels.append(label)
                weights.append(chance * (_STAY_WEIGHT if label == STAY else 1))
        if labels:
            found.append(_Removal(it.frame, it.id, it.type, labels, weights, np.array(boxes)))
    return found


def _note_touching(
    removals: list[_Removal], before: Objects, after: Objects, board: tuple[int, int]
) -> None:
    """Others that were removed count as being wherever they may well have been."""
    unmoved = before[~np.isin(before["id"], [*after["id"], *(it.id for it in removals)])]
    known = [
        np.stack([part[name] for name in ("id", "type", *"xywh")], 1) for part in (after, unmoved)
    ]
    guessed = [
        (it.id, it.type, *box)
        for it in removals
        for box, prior in zip(it.boxes, it.priors, strict=True)
        if prior > 0.2 * max(it.priors)
    ]
    ids, types, x, y, w, h = np.concatenate([*known, guessed]).T
    for it in removals:
        left, top, width, height = it.boxes.T[:, :, None]
        overlaps = (x < left + width) & (left < x + w) & (y < top + height) & (top < y + h)
        masks = np.bitwise_or.reduce(np.where(overlaps & (ids != it.id), 1 << types, 0), axis=1)
        outside = (left < 0) | (top < 0) | (left + width > board[0]) | (top + height > board[1])
        it.touching = (masks | np.where(outside[:, 0], EDGE, 0)).tolist()


def _choose(
    removals: list[_Removal], pools: Integers, survived: np.ndarray, passable: np.ndarray
) -> None:
    if not removals:
        return
    owners = np.repeat(np.arange(len(removals)), [len(it.labels) for it in removals])
    types = pools[[removals[owner].type for owner in owners]]
    priors = np.concatenate([it.priors for it in removals])
    touching = np.concatenate([it.touching for it in removals])[:, None] >> _BITS & 1
    stays = np.flatnonzero(np.diff(owners, prepend=-1))  # each removal's first move
    blocked = priors * (touching * (1 - passable[types])).max(axis=1)
    priors -= blocked
    priors[stays] += np.bincount(owners, blocked)
    hazards = np.ones_like(survived)
    for _ in range(_ROUNDS):
        blame = touching * hazards[types]
        weights = priors * (_BASE_HAZARD + blame.max(axis=1))
        weights /= np.bincount(owners, weights)[owners]
        deaths = np.zeros_like(survived)
        np.add.at(deaths, types, weights[:, None] * blame / (_BASE_HAZARD + blame.sum(1))[:, None])
        hazards = deaths / (deaths + survived + 1)
    for removal, own in zip(removals, np.split(weights, stays[1:]), strict=True):
        removal.choice = int(own.argmax())
