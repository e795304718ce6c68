"""The features of a level before the first move. `docs/hyper-agent.md` defines each."""

import math
import random
from collections import Counter
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

from fml_engine.contract.board import avatars_of
from fml_engine.contract.observation import ACTIONS, Observation
from fml_engine.contract.state import Game, StateLike, as_observation, copy_of
from fml_engine.vgdl.features import RULES_FEATURES, rules_features
from fml_engine.vgdl.game import VGDLGame

Features = dict[str, float]

_SHORT_PROBE, _FULL_PROBE = 26, 100  # calls
NEVER_IN_PLAY = frozenset(RULES_FEATURES)  # an agent cannot read the rules
_COUNTED = {
    "nImmovable": "static",
    "nMovable": "movable",
    "nPortal": "portal",
    "nResource": "resource",
}
_WAIT, _WALK = 8, 40  # ticks
_LITTLE_EVIDENCE = 3  # training cases


def level_features(
    game: Game, level: int, model: Any = None, seed: int = 0, calls: int | None = None
) -> Features:
    """Return all features, as found with `calls` a move. With a model, the probe runs in that."""
    state = game.reset(level, seed)
    seen = state.observe()
    probed, _ = probe_features(model.start(seen, seed=seed) if model else state, calls, seed)
    rules = rules_features(game.rules) if isinstance(game, VGDLGame) else {}
    return {**observation_features(seen), **rules, **probed}


def observation_features(seen: Observation) -> Features:
    types, avatars = seen.objects["type"].tolist(), avatars_of(seen)
    counts = Counter(seen.categories[number] for number in types)
    cells = max(1, seen.width * seen.height // seen.block_size**2)
    x, y = (int(avatars[0][axis]) if len(avatars) else 0 for axis in "xy")
    return {
        **{name: counts[category] for name, category in _COUNTED.items()},
        "nAction": len(seen.actions),
        "area": seen.width * seen.height,
        "horizontalRatio": x / max(1, seen.width),
        "verticalRatio": y / max(1, seen.height),
        "density": sum(counts[category] for category in _COUNTED.values()) / cells,
        **{f"ACTION_{action}": action in seen.actions for action in ACTIONS[1:]},
        "nCells": cells,
        "nTypes": len(set(types)),
        "nNPCSprites": counts["npc"],
        "hasHealth": seen.health > 0,
    }


def probe_features(root: StateLike, budget: int | None, seed: int) -> tuple[Features, int]:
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
                state.step(action)
                evidence.append(getattr(state, "evidence", math.inf))
                history.append(as_observation(state.observe()))
        return history

    legal = list(first.actions) or ["NIL"]
    tries = [[_places(walk([action])[-1]) for _ in range(2)] for action in legal]
    waits = [_places(walk(["NIL"] * _WAIT if len(first.objects) else [])[-1]) for _ in range(2)]
    walks: list[list[Observation]] = []
    while len(evidence) < calls == _FULL_PROBE and not first.done:
        walks.append(walk(rng.choices(legal, k=_WALK)))
    return {
        "probeChance": any(a != b for a, b in [*tries, waits]),
        "probeBranching": len({it[0] for it in tries}),
        "probeRestless": len(waits[0] - _places(first)),
        **(_walk_features(walks, first.score) if calls == _FULL_PROBE else {}),
        "modelLearned": any(map(math.isfinite, evidence)),
        "modelKnowsWin": not getattr(getattr(root, "header", None), "no_known_win", False),
        "modelDoubt": sum(it < _LITTLE_EVIDENCE for it in evidence) / max(1, len(evidence)),
    }, len(evidence)


def _walk_features(walks: list[list[Observation]], first_score: float) -> Features:
    def soonest(happened: Callable[[Observation], bool]) -> int:
        ticks = (tick for it in walks for tick, seen in enumerate(it) if happened(seen))
        return min(ticks, default=_WALK + 1)

    steps = [seen for it in walks for seen in it[1:]]
    return {
        "probeNovelty": len(set(map(_places, steps))) / max(1, len(steps)),
        "probeOffGrid": any(map(_is_off_grid, steps)),
        "probeTicksToScore": soonest(lambda seen: seen.score > first_score),
        "probeTicksToDeath": soonest(lambda seen: seen.outcome == "loss"),
    }


def _places(seen: Observation) -> frozenset[Any]:
    return frozenset(seen.objects[["type", "x", "y"]].tolist())


def _is_off_grid(seen: Observation) -> bool:
    """Tell whether an avatar stands between cells."""
    return any(it["x"] % seen.block_size or it["y"] % seen.block_size for it in avatars_of(seen))


def feature_names() -> list[str]:
    """Return the names of the features that an agent has in play, by probing an ended state."""
    ended = SimpleNamespace(observe=lambda: Observation(done=True))
    ended.copy = lambda: SimpleNamespace()
    return [*observation_features(ended.observe()), *probe_features(ended, None, 0)[0]]
