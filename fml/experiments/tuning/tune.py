"""Train a hyper-agent on performance tables, and cross-validate it."""

from collections.abc import Sequence
from pathlib import Path

import msgspec
import numpy as np
import pandas as pd

from fml.agents.hyper.features import NEVER_IN_PLAY
from fml.agents.hyper.performance import INSTANCE, Performance
from fml.agents.hyper.selection import (
    Hyperparameters,
    choose_hyperparameters,
    complementary,
    single_bests,
)
from fml.agents.hyper.trials import MAX_TRIALS
from fml.agents.hyper.tuned import Predictor, TunedSelector
from fml.common.defaults import PORTFOLIO_SIZE
from fml.experiments.sources import TRUE
from fml.experiments.stages import Progress, Stages
from fml.experiments.tuning.assessment import (
    Assessment,
    assess,
    cross_validate,
    jointly,
    shuffled,
    with_choices,
)
from fml.experiments.tuning.csv_table import tables_from_csv
from fml.experiments.tuning.instances import Simulations
from fml.experiments.tuning.published import Published, published_method
from fml.experiments.tuning.results_table import Instances, tables_from_results
from fml_engine.contract.errors import InputError, require_count
from fml_engine.contract.state import Game

_TEXT = ".csv", ".tsv", ".txt"


class WithTrials(Assessment):
    trials: int  # at most, for one episode
    trial_calls: float  # the mean for one episode
    episode_calls: float  # the mean of an episode without them
    parts: dict[str, Assessment]


class Findings(Assessment):
    """What tuning reports. The inherited figures are without the rules' features, as in play."""

    level_count: int
    episodes: int
    configs: dict[str, float]  # the win rate of each
    random: float  # of a random choice among them
    recipe: Hyperparameters  # of the saved agent, for the first kind
    recipes: dict[str, Hyperparameters]  # by kind
    portfolios: dict[str, dict[str, str]]  # by kind, the planners that were kept
    parts: dict[str, Assessment]  # by kind, and by budget and model within it, if they differ
    shuffled: Assessment
    with_rules: Assessment | None
    with_trials: WithTrials | None = None
    published: Published | None = None


def tune_files(
    paths: Sequence[Path],
    games: Sequence[Game],
    simulations: Simulations,
    stages: Stages,
    *,
    keep: int,
    trials: int,
    published: bool,
    seed: int,
) -> tuple[TunedSelector, Findings]:
    """Tune on results files or a CSV table, and keep a portfolio of `keep` for each kind.

    With `trials` or `published`, also measure trial episodes or the thesis's method.
    """
    seed, keep = require_count("seed", seed, 0, 2**63 - 1), require_count("keep", keep, 2)
    trials, instances = require_count("trials", trials, 0, MAX_TRIALS), Instances()
    for path in paths:
        if not path.is_file():
            way_out = "give a results file of `fml compare`, or a CSV"
            raise InputError(f"{path}: no such file; {way_out}")
        if path.suffix.lower() in _TEXT and len(paths) > 1:
            raise InputError(f"{path}: give a CSV table alone, or only results files")
    if paths[0].suffix.lower() not in _TEXT:
        reading = stages("Reading features")
        tables, instances = tables_from_results(paths, games, simulations, reading)
    elif trials or games:
        raise InputError(f"{paths[0]}: a CSV table cannot be played; leave out --trials and --game")
    else:
        tables = tables_from_csv(paths[0])
    tuned, findings, held_out = tune(tables, seed, stages("Cross-validating"), keep)
    if trials:
        arguments = instances, simulations, trials, seed, stages("Playing trials")
        findings.with_trials = _with_trials(tables, held_out, *arguments)
    if published:
        findings.published = published_method(tables[0], keep, seed, stages("Searching grids"))
    return tuned, findings


def tune(
    tables: Sequence[Performance], seed: int, progress: Progress, keep: int = PORTFOLIO_SIZE
) -> tuple[TunedSelector, Findings, list[pd.DataFrame]]:
    """Train on the features that can be had in play. Shuffled features are the control.

    The last result has each table's rows as `cross_validate` gives them.
    """
    in_play = [_in_play(it) for it in tables]
    variants = [in_play, [shuffled(it, seed) for it in in_play]]
    if any(NEVER_IN_PLAY & set(it.features) for it in tables):
        variants.append(list(tables))
    held_out: list[list[pd.DataFrame]] = []
    for variant in variants:
        progress(len(held_out), len(variants))
        held_out.append([cross_validate(it, jointly(it, keep, seed), keep, seed) for it in variant])
    predictors = {it.kind: _predictor(it, keep, seed) for it in in_play}
    by_game = pd.concat(
        pd.DataFrame(it.wins, columns=list(it.configs)).groupby(it.games).mean() for it in tables
    )
    rates, frames = by_game.mean().to_dict(), [pd.concat(it, ignore_index=True) for it in held_out]
    findings = Findings(
        **msgspec.structs.asdict(assess(frames[0], rates)),
        level_count=len(frames[0].drop_duplicates(["game", "level"])),
        episodes=sum(it.episodes for it in tables),
        configs=rates,
        random=float(by_game.mean(axis=1).mean()),
        recipe=predictors[tables[0].kind].hyperparameters,
        recipes={kind: it.hyperparameters for kind, it in predictors.items()},
        portfolios={kind: it.configs for kind, it in predictors.items()},
        parts=_parts(frames[0]),
        shuffled=assess(frames[1], rates),
        with_rules=assess(frames[2], rates) if frames[2:] else None,
    )
    return TunedSelector(predictors=predictors), findings, held_out[0]


def _in_play(table: Performance) -> Performance:
    varied = [str(name) for name, column in table.features.items() if column.nunique() > 1]
    return table.with_features([name for name in varied if name not in NEVER_IN_PLAY])


def _predictor(table: Performance, keep: int, seed: int) -> Predictor:
    rows = np.ones(len(table.wins), bool)
    table = table.with_configs(complementary(table, rows, keep))
    return Predictor(
        configs=table.configs,
        single_best={at: list(table.configs)[it] for at, it in single_bests(table, rows).items()},
        hyperparameters=choose_hyperparameters(table, rows, seed),
        feature_names=list(table.features),
        features=[[float(f"{it:.6g}") for it in row] for row in table.features.to_numpy()],
        utility=table.utility.round(4).tolist(),
    )


def _parts(frame: pd.DataFrame) -> dict[str, Assessment]:
    parts = {}
    for kind, of_kind in frame.groupby("kind", sort=False):
        if len(of_kind) < len(frame):
            parts[str(kind)] = assess(of_kind)
        is_true = (of_kind.model.str.lower() == "true") | (of_kind.model == TRUE.settings)
        for (true, budget), part in of_kind.groupby([is_true, "budget"]):
            if len(part) < len(of_kind):
                calls = f", {budget} calls" if budget else ""
                parts[f"{kind}, {'true' if true else 'learned'}{calls}"] = assess(part)
    return parts


def _with_trials(
    tables: Sequence[Performance],
    held_out: Sequence[pd.DataFrame],
    instances: Instances,
    simulations: Simulations,
    trials: int,
    seed: int,
    progress: Progress,
) -> WithTrials:
    """Let trials choose from each held-out shortlist, and judge that by the table's episodes."""
    planners = {label: text for it in tables for label, text in it.configs.items()}
    frame = pd.concat(held_out, ignore_index=True)
    rows = [instances[key] for key in frame[INSTANCE].itertuples(index=False, name=None)]
    shortlists = [{label: planners[label] for label in it} for it in frame.shortlist]
    labels, calls = zip(*simulations.trials(rows, shortlists, trials, seed, progress), strict=True)
    frame = frame.assign(config=labels)
    parts = ((it, frame[frame.kind == it.kind]) for it in tables)
    frame = pd.concat(with_choices(table, part, list(part.config)) for table, part in parts)
    return WithTrials(
        **msgspec.structs.asdict(assess(frame)),
        trials=trials,
        trial_calls=float(np.mean(calls)),
        episode_calls=float(np.mean([it.episode_calls for it in rows])),
        parts=_parts(frame),
    )
