"""Guess the last move of each removed object, which no observation shows.

A move is weighed by how often such an object makes it when nothing is in the way, by how
passable the things in its way are, and by how deadly those are that it then touches. Deadliness
and moves are estimated in turn.
"""

import numpy as np
import pandas as pd

from fml.models.core.table import Integers
from fml.models.induction.decision_tree import grow
from fml.models.objects.compiled.codes import EDGE, STAY, TYPE_SLOTS, UNKNOWN, Gait, RawFeature
from fml.models.objects.labels import forwards, steps_of
from fml.models.objects.lessons import Lessons, Rows
from fml.models.objects.overlaps import overlaps
from fml.models.objects.schema import Schema, Target
from fml.models.objects.sensors import AROUND, free_move_groups, probes_of
from fml.models.objects.tables import build_table, ways_of
from fml.models.objects.tracks import Tracks

_STAY_WEIGHT = 0.2  # many a stay was a blocked move
_SURPRISE = 0.02  # a tree that is blind to obstacles may wrongly rule out one of the usual moves
_LEAST_PRIOR = 1e-9  # staying is left when the only move seen in a situation was a wrap or a jump
_BASE_HAZARD = 1e-3
_ROUNDS = 4
_BITS = np.arange(TYPE_SLOTS - 1)


def impute_moves(tracks: Tracks, schema: Schema, lessons: Lessons) -> pd.DataFrame:
    """Return frame, id and label for the moves that `lessons` has as `UNKNOWN`."""
    probes = [_probes(schema, question) for question in schema.questions]
    _, tables = lessons.rows(probes)
    # Avatars share their lot, so they are all counted under the first.
    pools = np.arange(len(schema.types))
    pools[list(schema.having("avatar"))] = min(schema.having("avatar"), default=0)
    survived, expected, passed = np.zeros((3, len(pools), len(_BITS)))
    priors = []
    for question, rows in zip(schema.questions, tables, strict=True):
        if question.stage == "fate":
            survived += _by_type(pools, rows, RawFeature.TOUCHING, rows.labels == STAY)
        elif question.stage in ("move", "push") and UNKNOWN in rows.labels:
            table = build_table(schema, question, rows, free_move_groups(schema, question))
            if table is None:
                continue
            chances = rows.chances(grow(table), len(schema.moves))
            removed = rows.labels == UNKNOWN
            for probe, goes in zip(AROUND, ways_of(schema.moves), strict=True):
                tried = chances @ goes
                expected += _by_type(pools, rows, probe, tried)
                passed += _by_type(pools, rows, probe, np.where(removed, tried, goes[rows.labels]))
            usual = chances.mean(axis=0)
            chances += _SURPRISE * usual * (usual > _SURPRISE)
            possible = (chances > 0) | (np.arange(len(schema.moves)) == STAY)
            row, label = np.nonzero(possible & removed[:, None])
            found = {"frame": rows.frames[row], "id": rows.ids[row], "label": label}
            priors.append(pd.DataFrame(found | {"prior": chances[row, label]}))

    if not priors:
        return pd.DataFrame(np.empty((0, 3), int), columns=["frame", "id", "label"])
    guesses = _placed(tracks, schema, pd.concat(priors))
    guesses["touching"] = _touching(tracks, guesses)
    passable = np.minimum((passed + 0.1) / (expected + 0.1), 1)
    weights = pd.Series(_weigh(guesses, pools, survived, passable)).fillna(0)
    return guesses.loc[weights.groupby(guesses["removal"]).idxmax(), ["frame", "id", "label"]]


def _probes(schema: Schema, question: Target) -> list[int]:
    if question.stage in ("move", "push"):
        return probes_of([[RawFeature.TYPE], AROUND, *free_move_groups(schema, question)])
    return [RawFeature.TYPE, RawFeature.TOUCHING] if question.stage == "fate" else []


def _by_type(pools: Integers, rows: Rows, probe: int, weights: np.ndarray) -> np.ndarray:
    """Sum the rows' weights by the object's own type and by each type that a probe read."""
    cases = pd.DataFrame({"own": rows.readings[RawFeature.TYPE], "met": rows.readings[probe]})
    weighted = pd.Series(rows.labels).map(rows.thinning) * weights
    sums = np.zeros((len(pools), len(_BITS)))
    for (own, met), weight in weighted.groupby([cases["own"], cases["met"]]).sum().items():
        sums[pools[int(own).bit_length() - 1]] += weight * (met >> _BITS & 1)
    return sums


def _placed(tracks: Tracks, schema: Schema, guesses: pd.DataFrame) -> pd.DataFrame:
    """Add to each guess that is a step the number of its removal, its type and the box after it."""
    gone = tracks.removals.assign(removal=np.arange(len(tracks.removals)))
    steps = np.array([move.gait == Gait.STEP for move in schema.moves])
    found = gone.merge(guesses[steps[guesses["label"]]], on=["frame", "id"])
    fx, fy = forwards(tracks, schema.types, found, ("ox", "oy"))
    lengths = np.array([(move.forward, move.side) for move in schema.moves])[found["label"]]
    forward, side = (lengths.T * steps_of(tracks, schema.types, found)).astype(int)
    return found.assign(
        x=found["x"] + forward * fx + side * abs(fy),
        y=found["y"] + forward * fy + side * abs(fx),
        prior=found["prior"] * np.where(found["label"] == STAY, _STAY_WEIGHT, 1) + _LEAST_PRIOR,
    )


def _touching(tracks: Tracks, guesses: pd.DataFrame) -> Integers:
    """Others that were removed count as being wherever they may well have been."""
    likely = guesses["prior"] > 0.2 * guesses.groupby("removal")["prior"].transform("max")
    unmoved = tracks.removals.drop(index=guesses["removal"].unique())
    ghosts = [it.assign(until=it["frame"] + 1) for it in (unmoved, guesses[likely])]
    columns = ["frame", "until", "id", "type", *"xywh"]
    spans = pd.concat([it[columns] for it in (tracks.poses, *ghosts)])
    guess, span = overlaps(guesses, spans)
    other = guesses["id"].to_numpy()[guess] != spans["id"].to_numpy()[span]
    x, y, w, h = (guesses[name].to_numpy() for name in "xywh")
    beyond = (x + w > tracks.at(guesses, "width")) | (y + h > tracks.at(guesses, "height"))
    masks = np.where((x < 0) | (y < 0) | beyond, EDGE, 0)
    np.bitwise_or.at(masks, guess[other], 1 << spans["type"].to_numpy(int)[span[other]])
    return masks


def _weigh(
    guesses: pd.DataFrame, pools: Integers, survived: np.ndarray, passable: np.ndarray
) -> np.ndarray:
    """Return the chance of each guess. A removal's guesses stand together, staying first."""
    owners, priors = (
        pd.factorize(guesses["removal"])[0],
        guesses["prior"].to_numpy(float, copy=True),
    )
    cases = guesses.groupby(["type", "touching"], sort=False).ngroup().to_numpy()
    types, masks = guesses[["type", "touching"]].drop_duplicates().to_numpy(int).T
    types, touching = pools[types], masks[:, None] >> _BITS & 1
    blocked = priors * (touching * (1 - passable[types])).max(axis=1)[cases]
    priors -= blocked
    priors[np.diff(owners, prepend=-1) > 0] += np.bincount(owners, blocked)
    hazards = np.ones_like(survived)
    for _ in range(_ROUNDS):
        blame = touching * hazards[types]
        weights = priors * (_BASE_HAZARD + blame.max(axis=1))[cases]
        weights /= np.bincount(owners, weights)[owners]
        shares = np.bincount(cases, weights) / (_BASE_HAZARD + blame.sum(axis=1))
        deaths = np.zeros_like(survived)
        np.add.at(deaths, types, shares[:, None] * blame)
        hazards = deaths / (deaths + survived + 1)
    return np.asarray(weights)
