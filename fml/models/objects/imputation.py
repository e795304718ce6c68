"""Impute the last move of each removed object, which no observation shows.

For each candidate move m of a removal, `P(m | removed)` is proportional to
`P(m) * (0.001 + the highest hazard among the types that m touches)`.

`P(m)` comes from a tree that is blind to obstacles; the share of it that obstacles would block
goes to staying. The hazard of a type is the probability that touching it removes the object.
Hazards and moves are estimated in turn, as in expectation maximisation, and the likeliest is taken.
"""

import numpy as np
import pandas as pd

from fml.models.core.table import Integers
from fml.models.induction.decision_tree import grow
from fml.models.objects.compiled.codes import EDGE, STAY, UNKNOWN, MoveKind, RawFeature
from fml.models.objects.feature_groups import AROUND, free_move_groups, raw_features_of
from fml.models.objects.labels import forwards, steps_of
from fml.models.objects.masks import TYPE_BITS
from fml.models.objects.overlaps import overlaps
from fml.models.objects.replay import ReplayCollector, TargetData
from fml.models.objects.schema import Schema, Target
from fml.models.objects.tables import build_table, moves_by_direction
from fml.models.objects.tracks import Tracks

_STAY_WEIGHT = 0.2  # many observed stays were blocked moves
_SURPRISE = 0.02  # a tree that is blind to obstacles may wrongly rule out one of the usual moves
_LEAST_PRIOR = 1e-9  # staying is left when the only move seen in a situation was a wrap or a jump
_BASE_HAZARD = 1e-3
_ROUNDS = 4


def impute_moves(tracks: Tracks, schema: Schema, collector: ReplayCollector) -> pd.DataFrame:
    """Return frame, id and label for the moves that the collector has as `UNKNOWN`."""
    raw_features = [_raw_features(schema, target) for target in schema.targets]
    _, target_data = collector.collect(raw_features)
    # Avatar types share their statistics, so they are all counted under the first.
    pools = np.arange(len(schema.types))
    pools[list(schema.having("avatar"))] = min(schema.having("avatar"), default=0)
    survived, expected, passed = np.zeros((3, len(pools), len(TYPE_BITS)))
    priors = []
    for target, rows in zip(schema.targets, target_data, strict=True):
        if target.stage == "fate":
            survived += _by_type(pools, rows, RawFeature.TOUCHING, rows.labels == STAY)
        elif target.stage in ("move", "push") and UNKNOWN in rows.labels:
            table = build_table(schema, target, rows, free_move_groups(schema, target))
            if table is None:
                continue
            probabilities = rows.predict_proba(grow(table), len(schema.moves))
            removed = rows.labels == UNKNOWN
            for raw, goes in zip(AROUND, moves_by_direction(schema.moves), strict=True):
                tried = probabilities @ goes
                expected += _by_type(pools, rows, raw, tried)
                passed += _by_type(pools, rows, raw, np.where(removed, tried, goes[rows.labels]))
            usual = probabilities.mean(axis=0)
            probabilities += _SURPRISE * usual * (usual > _SURPRISE)
            possible = (probabilities > 0) | (np.arange(len(schema.moves)) == STAY)
            row, label = np.nonzero(possible & removed[:, None])
            columns = {"frame": rows.frames[row], "id": rows.ids[row], "label": label}
            priors.append(pd.DataFrame(columns | {"prior": probabilities[row, label]}))

    if not priors:
        return pd.DataFrame(np.empty((0, 3), int), columns=["frame", "id", "label"])
    candidates = _placed(tracks, schema, pd.concat(priors))
    candidates["touching"] = _touching(tracks, candidates)
    passable = np.minimum((passed + 0.1) / (expected + 0.1), 1)
    weights = pd.Series(_posterior(candidates, pools, survived, passable)).fillna(0)
    return candidates.loc[weights.groupby(candidates["removal"]).idxmax(), ["frame", "id", "label"]]


def _raw_features(schema: Schema, target: Target) -> list[int]:
    if target.stage in ("move", "push"):
        return raw_features_of([[RawFeature.TYPE], AROUND, *free_move_groups(schema, target)])
    return [RawFeature.TYPE, RawFeature.TOUCHING] if target.stage == "fate" else []


def _by_type(pools: Integers, rows: TargetData, raw: int, weights: np.ndarray) -> np.ndarray:
    """Return [types, 63]: the rows' weights, summed by actor type and by each type in `raw`."""
    keys = [rows.raw_values[RawFeature.TYPE], rows.raw_values[raw]]
    weighted = pd.Series(rows.labels).map(rows.subsample_weights) * weights
    sums = np.zeros((len(pools), len(TYPE_BITS)))
    for (actor_type, others), weight in weighted.groupby(keys).sum().items():
        sums[pools[int(actor_type).bit_length() - 1]] += weight * (others >> TYPE_BITS & 1)
    return sums


def _placed(tracks: Tracks, schema: Schema, candidates: pd.DataFrame) -> pd.DataFrame:
    """Keep the candidates that are steps, and add their removal, type and box after the move."""
    gone = tracks.removals.assign(removal=np.arange(len(tracks.removals)))
    steps = np.array([move.kind == MoveKind.STEP for move in schema.moves])
    placed = gone.merge(candidates[steps[candidates["label"]]], on=["frame", "id"])
    fx, fy = forwards(tracks, schema.types, placed, ("ox", "oy"))
    lengths = np.array([(move.forward, move.side) for move in schema.moves])[placed["label"]]
    forward, side = (lengths.T * steps_of(tracks, schema.types, placed)).astype(int)
    return placed.assign(
        x=placed["x"] + forward * fx + side * abs(fy),
        y=placed["y"] + forward * fy + side * abs(fx),
        prior=placed["prior"] * np.where(placed["label"] == STAY, _STAY_WEIGHT, 1) + _LEAST_PRIOR,
    )


def _touching(tracks: Tracks, candidates: pd.DataFrame) -> Integers:
    """Return the types that each candidate would touch.

    Other removed objects count as being at each of their likely candidates.
    """
    likely = candidates["prior"] > 0.2 * candidates.groupby("removal")["prior"].transform("max")
    unmoved = tracks.removals.drop(index=candidates["removal"].unique())
    ghosts = [table.assign(until=table["frame"] + 1) for table in (unmoved, candidates[likely])]
    columns = ["frame", "until", "id", "type", *"xywh"]
    spans = pd.concat([table[columns] for table in (tracks.poses, *ghosts)])
    candidate, span = overlaps(candidates, spans)
    other = candidates["id"].to_numpy()[candidate] != spans["id"].to_numpy()[span]
    x, y, w, h = (candidates[name].to_numpy() for name in "xywh")
    beyond = (x + w > tracks.at(candidates, "width")) | (y + h > tracks.at(candidates, "height"))
    masks = np.where((x < 0) | (y < 0) | beyond, EDGE, 0)
    np.bitwise_or.at(masks, candidate[other], 1 << spans["type"].to_numpy(int)[span[other]])
    return masks


def _posterior(
    candidates: pd.DataFrame, pools: Integers, survived: np.ndarray, passable: np.ndarray
) -> np.ndarray:
    """Return the probability of each candidate. Those of a removal are adjacent, staying first.

    `survived` (weighted counts of contacts) and `passable` (probabilities) are [types, 63], by the
    removed type and the type touched.
    """
    owners = pd.factorize(candidates["removal"])[0]
    priors = candidates["prior"].to_numpy(float, copy=True)
    cases = candidates.groupby(["type", "touching"], sort=False).ngroup().to_numpy()
    types, masks = candidates[["type", "touching"]].drop_duplicates().to_numpy(int).T
    types, touching = pools[types], masks[:, None] >> TYPE_BITS & 1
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
