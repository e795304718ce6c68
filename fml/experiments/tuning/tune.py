"""Train a hyper-agent on a performance table, and cross-validate it."""

from collections.abc import Sequence
from pathlib import Path

import msgspec
import numpy as np

from fml.agents.hyper.features import NEVER_IN_PLAY
from fml.agents.hyper.performance import Performance
from fml.agents.hyper.selection import Hyperparameters, choose_hyperparameters, single_best
from fml.agents.hyper.tuned import TunedSelector
from fml.experiments.stages import Progress, Stages
from fml.experiments.tuning.assessment import Assessment, assess, jointly, shuffled
from fml.experiments.tuning.published import Published, published_method
from fml.experiments.tuning.reading import read_table
from fml_engine.contract.errors import require_count


class Findings(Assessment):
    """What tuning reports. The inherited figures are without the rules' features, as in play."""

    game_count: int
    level_count: int
    episodes: int
    configs: dict[str, float]  # the win rate of each
    random: float  # of a random choice among them
    recipe: Hyperparameters  # of the saved agent
    shuffled: Assessment
    with_rules: Assessment | None
    published: Published | None = None


def tune_files(
    paths: Sequence[Path], seed: int, published: bool, stages: Stages
) -> tuple[TunedSelector, Findings]:
    """Tune on results files or a CSV table. With `published`, also measure the thesis's method."""
    seed = require_count("seed", seed, 0, 2**63 - 1)
    table = read_table(paths, stages("Reading features"))
    tuned, findings = tune(table, seed, stages("Cross-validating"))
    if published:
        findings.published = published_method(table, seed, stages("Searching grids"))
    return tuned, findings


def tune(table: Performance, seed: int, progress: Progress) -> tuple[TunedSelector, Findings]:
    """Train on the features that can be had in play. Shuffled features are the control."""
    varied = [name for name, column in table.features.items() if column.nunique() > 1]
    names = [name for name in varied if name not in NEVER_IN_PLAY]
    in_play, rows = table.with_features(names), np.ones(len(table.wins), bool)
    variants = [in_play, shuffled(in_play, seed)]
    if NEVER_IN_PLAY & set(table.features):
        variants.append(table)
    assessed: list[Assessment] = []
    for variant in variants:
        progress(len(assessed), len(variants))
        assessed.append(assess(variant, jointly(variant, seed), seed))
    recipe, rates = choose_hyperparameters(in_play, rows, seed), table.mean(table.wins)
    tuned = TunedSelector(
        configs=table.configs,
        single_best=list(table.configs)[single_best(table, rows)],
        hyperparameters=recipe,
        feature_names=names,
        features=[[float(f"{it:.6g}") for it in row] for row in in_play.features.to_numpy()],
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
