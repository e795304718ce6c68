"""The features of a level before the first move. `docs/hyper-agent.md` defines each."""

from collections import Counter
from typing import Any, Literal

import numpy as np

from fml.agents.hyper.model_features import ModelFeatures, model_features
from fml.agents.hyper.probe import PROBE_FEATURES, probe_features
from fml.common.defaults import CALLS
from fml_engine.contract.board import avatars_of
from fml_engine.contract.observation import ACTIONS, Observation
from fml_engine.contract.state import Game
from fml_engine.vgdl.features import RULES_FEATURES, rules_features
from fml_engine.vgdl.game import VGDLGame

Features = dict[str, float]
Kind = Literal["objects", "grid", "values"]

NEVER_IN_PLAY = frozenset(RULES_FEATURES)  # an agent cannot read the rules
_CALLS_PER_MS = 500  # about what the default MCTS makes in a VGDL game
_COUNTED = {
    "nImmovable": "static",
    "nMovable": "movable",
    "nPortal": "portal",
    "nResource": "resource",
}


def kind_of(seen: Observation) -> Kind:
    return "values" if seen.values is not None else "objects" if seen.grid is None else "grid"


def budget_in_calls(calls: int | None, ms: float | None) -> int:
    return calls or round((ms or 0) * _CALLS_PER_MS)


def level_features(
    game: Game,
    level: int,
    model: Any = None,
    seed: int = 0,
    calls: int | None = CALLS,
    ms: float | None = None,
) -> Features:
    """Return all features, as found with a move's budget. With a model, the probe runs in that."""
    state = game.reset(level, seed)
    seen = state.observe()
    root = model.start(seen, seed=seed) if model else state
    return {
        **observation_features(seen),
        **(rules_features(game.rules) if isinstance(game, VGDLGame) else {}),
        "budget": budget_in_calls(calls, ms),
        **probe_features(root, calls, seed)[0],
        **model_features(root),
    }


def observation_features(seen: Observation) -> Features:
    by_kind = {"objects": _of_objects, "grid": _of_grid, "values": _of_values}
    return {"nAction": len(seen.actions), **by_kind[kind_of(seen)](seen)}


def _of_objects(seen: Observation) -> Features:
    types, avatars = seen.objects["type"].tolist(), avatars_of(seen)
    counts = Counter(seen.categories[number] for number in types)
    cells = max(1, seen.width * seen.height // seen.block_size**2)
    x, y = (int(avatars[0][axis]) if len(avatars) else 0 for axis in "xy")
    return {
        **{name: counts[category] for name, category in _COUNTED.items()},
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


def _of_grid(seen: Observation) -> Features:
    _, counts = np.unique(np.asarray(seen.grid), return_counts=True)
    cells = int(counts.sum())
    return {"nCells": cells, "nTypes": len(counts), "density": float(1 - counts.max() / cells)}


def _of_values(seen: Observation) -> Features:
    values = np.asarray(seen.values)
    return {"nSensors": values.size, "nContinuous": int((values % 1 != 0).sum())}


def feature_names() -> list[str]:
    """Return the names of the features that an agent can have in play."""
    shown = (
        Observation(),
        Observation(grid=np.zeros((1, 1), np.int32)),
        Observation(values=np.zeros(1)),
    )
    observed = {name: None for seen in shown for name in observation_features(seen)}
    return [*observed, "budget", *PROBE_FEATURES, *ModelFeatures.__annotations__]
