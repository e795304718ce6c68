"""Train a hyper-agent on a performance table, and find out what it is worth."""

from collections.abc import Callable

import msgspec
import numpy as np

from fml.agents.hyper.features import NEVER_IN_PLAY
from fml.agents.hyper.performance import Performance
from fml.agents.hyper.selection import Hyperparameters, choose_hyperparameters, single_best
from fml.agents.hyper.tuned import TunedSelector
from fml.experiments.tuning.assessment import Assessment, assess, jointly, shuffled
from fml.experiments.tuning.published import Published


class Findings(Assessment):
    """Its own figures are those without the rules features, as in play."""

    game_count: int
    level_count: int
    episodes: int
    configs: dict[str, float]  # the win rate of each
    random: float  # of a random choice among them
    recipe: Hyperparameters  # of the saved agent
    shuffled: Assessment
    with_rules: Assessment | None
    published: Published | None = None


def tune(
    table: Performance, seed: int, progress: Callable[[int, int], None]
) -> tuple[TunedSelector, Findings]:
    names = [
        it for it in table.features if it not in NEVER_IN_PLAY and table.features[it].nunique() > 1
    ]
    blind, rows = table.with_features(names), np.ones(len(table.wins), bool)
    variants = [blind, shuffled(blind, seed), *[table] * bool(NEVER_IN_PLAY & set(table.features))]
    assessed: list[Assessment] = []
    for variant in variants:
        progress(len(assessed), len(variants))
        assessed.append(assess(variant, jointly(variant, seed), seed))
    recipe, rates = choose_hyperparameters(blind, rows, seed), table.mean(table.wins)
    tuned = TunedSelector(
        configs=table.configs,
        single_best=list(table.configs)[single_best(table, rows)],
        hyperparameters=recipe,
        feature_names=names,
        features=[[float(f"{it:.6g}") for it in row] for row in blind.features.to_numpy()],
        utility=table.utility.round(4).tolist(),
    )
    return tuned, Findings(
        **msgspec.structs.asdict(assessed[0]),
        game_count=len(set(table.games)),
        level_count=table.levels,
        episodes=table.episodes,
        configs=dict(zip(table.configs, rates.tolist(), strict=True)),
        random=float(rates.mean()),
        recipe=recipe,
        shuffled=assessed[1],
        with_rules=assessed[2] if assessed[2:] else None,
    )
