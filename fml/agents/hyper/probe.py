"""The features that a few simulated steps from the first state show."""

import math
import random
from collections.abc import Callable
from itertools import pairwise
from typing import Any

import numpy as np

from fml_engine.contract.board import avatars_of
from fml_engine.contract.observation import Observation
from fml_engine.contract.state import StateLike, as_observation, copy_of

PROBE_FEATURES = (
    *("probeChance", "probeBranching", "probeRestless", "probeNovelty", "probeOffGrid"),
    *("probeTicksToScore", "probeTicksToDeath", "probeRewardRate"),
    *("modelLearned", "modelKnowsWin", "modelDoubt"),
)
_SHORT_PROBE, _FULL_PROBE = 26, 100  # calls
_WAIT, _WALK = 8, 40  # ticks
_LITTLE_EVIDENCE = 3  # training cases


def probe_features(root: StateLike, budget: int | None, seed: int) -> tuple[dict[str, float], int]:
    """Simulate from `root`, and return the features that this shows and the calls used.

    A short probe tries each action twice and waits twice. A full one spends its other calls on
    random walks. The largest probe that costs at most half of a move's `budget` is run, so a
    feature is either left out or means the same at every budget.
    """
    calls = max(it for it in (0, _SHORT_PROBE, _FULL_PROBE) if budget is None or 2 * it <= budget)
    if not calls:
        return {}, 0
    first, rng = as_observation(root.observe()), random.Random(seed)
    evidence: list[float] = []  # of each step so far: the training cases behind it

    def walk(actions: list[str]) -> list[Observation]:
        state, history = copy_of(root, rng.getrandbits(31)), [first]
        for action in actions:
            if len(evidence) < calls and not history[-1].done:
                legal = history[-1].actions  # an environment may refuse the others
                state.step(action if len(first.objects) or action in legal else rng.choice(legal))
                evidence.append(getattr(state, "evidence", math.inf))
                history.append(as_observation(state.observe()))
        return history

    legal = list(first.actions) or ["NIL"]
    tried = legal[: _SHORT_PROBE // 2]
    tries = [[contents(walk([action])[-1]) for _ in range(2)] for action in tried]
    waits = [contents(walk(["NIL"] * _WAIT if len(first.objects) else [])[-1]) for _ in range(2)]
    walks: list[list[Observation]] = []
    while len(evidence) < calls == _FULL_PROBE and not first.done:
        walks.append(walk(rng.choices(legal, k=_WALK)))
    return {
        "probeChance": any(a != b for a, b in [*tries, waits]),
        "probeBranching": len({it[0] for it in tries}),
        "probeRestless": len(waits[0] - contents(first)),
        **(_walk_features(walks, first.score) if calls == _FULL_PROBE else {}),
        "modelLearned": any(map(math.isfinite, evidence)),
        "modelKnowsWin": not getattr(getattr(root, "header", None), "no_known_win", False),
        "modelDoubt": sum(it < _LITTLE_EVIDENCE for it in evidence) / max(1, len(evidence)),
    }, len(evidence)


def _walk_features(walks: list[list[Observation]], first_score: float) -> dict[str, float]:
    def soonest(happened: Callable[[Observation], bool]) -> int:
        ticks = (tick for it in walks for tick, seen in enumerate(it) if happened(seen))
        return min(ticks, default=_WALK + 1)

    steps = [seen for it in walks for seen in it[1:]]
    rewarded = sum(a.score != b.score for it in walks for a, b in pairwise(it))
    return {
        "probeNovelty": len(set(map(contents, steps))) / max(1, len(steps)),
        "probeOffGrid": any(map(_is_off_grid, steps)),
        "probeTicksToScore": soonest(lambda seen: seen.score > first_score),
        "probeTicksToDeath": soonest(lambda seen: seen.outcome == "loss"),
        "probeRewardRate": rewarded / max(1, len(steps)),
    }


def contents(seen: Observation) -> frozenset[Any]:
    """Return the types and places of the objects, or else each cell or sensor with its value."""
    if seen.kind == "objects":
        objects = seen.objects[["type", "x", "y"]].tolist()
        return frozenset((seen.type_names[number], x, y) for number, x, y in objects)
    shown = np.asarray(seen.grid if seen.values is None else seen.values)
    return frozenset(enumerate(shown.ravel().tolist()))


def _is_off_grid(seen: Observation) -> bool:
    """Tell whether an avatar stands between cells."""
    return any(it["x"] % seen.block_size or it["y"] % seen.block_size for it in avatars_of(seen))
