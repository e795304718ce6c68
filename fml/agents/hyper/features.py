"""What can be known of a level before the first move. `docs/hyper-agent.md` has the definitions."""

import math
import random
from collections import Counter
from types import SimpleNamespace
from typing import Any

from fml_engine.contract.observation import ACTIONS, Observation
from fml_engine.contract.state import Game, StateLike, as_observation, copy_of
from fml_engine.vgdl.features import RULES_FEATURES, rules_features
from fml_engine.vgdl.game import VGDLGame

Features = dict[str, float]

_SHORT_PROBE, _FULL_PROBE = 26, 100  # calls
_OF_WALKS = "probeNovelty", "probeOffGrid", "probeTicksToScore", "probeTicksToDeath"
NEVER_IN_PLAY = frozenset(RULES_FEATURES)
_COUNTED = {
    "nImmovable": "static",
    "nMovable": "movable",
    "nPortal": "portal",
    "nResource": "resource",
}
_WAIT, _WALK = 8, 40  # ticks
_LITTLE_EVIDENCE = 3


def level_features(
    game: Game, level: int, model: Any = None, seed: int = 0, calls: int | None = None
) -> Features:
    """As an agent with `calls` a move finds them. With a model, the probe is played in that."""
    state = game.reset(level, seed)
    seen = state.observe()
    probed, _ = probe(model.start(seen, seed=seed) if model else state, calls, seed)
    rules = rules_features(game.rules) if isinstance(game, VGDLGame) else {}
    return {**seen_features(seen), **rules, **probed}


def seen_features(seen: Observation) -> Features:
    kinds = seen.objects["type"].tolist()
    counts = Counter(seen.categories[kind] for kind in kinds)
    cells = max(1, seen.width * seen.height // seen.block_size**2)
    avatars = seen.objects.compress([seen.categories[kind] == "avatar" for kind in kinds])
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
        "nTypes": len(set(kinds)),
        "nNPCSprites": counts["npc"],
        "hasHealth": seen.health > 0,
    }


def probe(root: StateLike, budget: int | None, seed: int) -> tuple[Features, int]:
    """Try each action twice, wait, and walk at random. Return the features and the calls used.

    What half of a move's `budget` does not pay for in full is left out, and not cut short.
    """
    calls = max(it for it in (0, _SHORT_PROBE, _FULL_PROBE) if budget is None or 2 * it <= budget)
    if not calls:
        return {}, 0
    first, lots, evidence = as_observation(root.observe()), random.Random(seed), list[float]()

    def walk(actions: list[str]) -> list[Observation]:
        state, history = copy_of(root, lots.getrandbits(31)), [first]
        for action in actions:
            if len(evidence) < calls and not history[-1].done:
                state.step(action)
                evidence.append(getattr(state, "evidence", math.inf))
                history.append(as_observation(state.observe()))
        return history

    legal = list(first.actions) or ["NIL"]
    tries = [[_places(walk([action])[-1]) for _ in range(2)] for action in legal]
    waits = [walk(["NIL"] * _WAIT * bool(len(first.objects))) for _ in range(2)]
    walks: list[list[Observation]] = []
    while len(evidence) < calls == _FULL_PROBE and not first.done:
        walks.append(walk(lots.choices(legal, k=_WALK)))

    def soonest(happened: Any) -> int:
        ticks = (tick for it in walks for tick, seen in enumerate(it) if happened(seen))
        return min(ticks, default=_WALK + 1)

    steps, rested = [seen for it in walks for seen in it[1:]], _places(waits[0][-1])
    learned = any(map(math.isfinite, evidence))
    found = {
        "probeChance": any(a != b for a, b in [*tries, (rested, _places(waits[1][-1]))]),
        "probeBranching": len({it[0] for it in tries}),
        "probeRestless": len(rested - _places(first)),
        "probeNovelty": len(set(map(_places, steps))) / max(1, len(steps)),
        "probeOffGrid": any(map(_is_off_grid, steps)),
        "probeTicksToScore": soonest(lambda seen: seen.score > first.score),
        "probeTicksToDeath": soonest(lambda seen: seen.outcome == "loss"),
        "modelLearned": learned,
        "modelKnowsWin": not getattr(getattr(root, "header", None), "no_known_win", False),
        "modelDoubt": sum(it < _LITTLE_EVIDENCE for it in evidence) / max(1, len(evidence)),
    }
    unknown = _OF_WALKS * (calls < _FULL_PROBE)
    return {name: it for name, it in found.items() if name not in unknown}, len(evidence)


def _places(seen: Observation) -> frozenset[Any]:
    return frozenset(seen.objects[["type", "x", "y"]].tolist())


def _is_off_grid(seen: Observation) -> bool:
    """Of the avatar."""
    kinds = [kind for kind, category in enumerate(seen.categories) if category == "avatar"]
    own = (it for kind in kinds for it in seen.objects[seen.objects["type"] == kind])
    return any(it["x"] % seen.block_size or it["y"] % seen.block_size for it in own)


def feature_names() -> list[str]:
    """Those that an agent has in play."""
    ended = SimpleNamespace(observe=lambda: Observation(done=True))
    ended.copy = lambda: SimpleNamespace()
    return [*seen_features(ended.observe()), *probe(ended, None, 0)[0]]
