"""The four learners against the number of steps, by class of games and paired with `tree`."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats

from fml.common.intervals import proportion
from harness.results import Row
from measures import comparisons
from measures.summaries import with_interval

SCORES = ["exact", "brier", "calibration_error"]
COSTS = ["size", "fit_seconds"]


def study(file: str, tiny: bool = False) -> list[Row]:
    """Run a comparison whose games are labelled `CLASS: NAME`. One worker keeps the times fair."""
    comparison, folder = comparisons.play(file, 1, tiny), Path("learners-export")
    comparison.export(folder, overwrite=True)
    return comparisons.standings(comparison.summary) + from_export(folder)


def from_export(folder: Path) -> list[Row]:
    """Return the paired differences, the means of each class, and each game's models."""
    models, games = _read(folder / "models.csv"), _read(folder / "games.csv")
    single = [
        {"case": f"{it['learner']} at {it['steps']} steps in {it['game']}"}
        | {key: it[key] for key in (*SCORES, *COSTS)}
        for it in models.to_dict("records")
    ]
    rows = [*_against_trees(models), *_by_class(models, games), *single]
    return [{key: it for key, it in row.items() if pd.notna(it)} for row in rows]


def _read(path: Path) -> pd.DataFrame:
    """Return the rows of single games, each with its class and its learner or baseline."""
    table = pd.read_csv(path).dropna(subset="game")
    return table.assign(
        group=table.game.str.partition(":")[0], learner=table.name.str.removeprefix("mcts on ")
    )


def _by_class(models: pd.DataFrame, games: pd.DataFrame) -> Iterator[Row]:
    """Scores are means over the games, and costs are geometric means."""
    for (group, steps, learner), rows in models.groupby(["group", "steps", "learner"], sort=False):
        row = {"case": f"{learner} at {steps} steps, {group}"} | rows[SCORES].mean().to_dict()
        yield row | {it: float(stats.gmean(rows[it])) for it in COSTS} | _win_rate(rows)
    baselines = games[games.learner.isin(["true", "random"])]
    for (group, baseline), rows in baselines.groupby(["group", "learner"], sort=False):
        yield {"case": f"{baseline} agent, {group}"} | _win_rate(rows)


def _win_rate(rows: pd.DataFrame) -> Row:
    """The fits of a recipe are averaged, so a run counts once in the interval."""
    wins, runs = float((rows.win_rate * rows.runs).sum()), int(rows.runs.sum())
    return with_interval("win_rate", proportion(wins, runs))


def _against_trees(models: pd.DataFrame) -> Iterator[Row]:
    """Give costs as ratios to those of `tree`, and the rest as differences. A game counts once."""
    logs = models.assign(**{it: np.log(models[it]) for it in COSTS})
    for group, own in [("all", logs), *logs.groupby("group", sort=False)]:
        means = own.groupby(["learner", "game"])[[*SCORES, *COSTS, "win_rate"]].mean()
        for learner in own.learner[own.learner != "tree"].unique():
            row: Row = {"case": f"{learner} against tree, {group}"}
            for measure, gaps in (means.loc[learner] - means.loc["tree"]).items():
                ends = np.exp(_student(gaps)) if measure in COSTS else _student(gaps)
                columns = (f"{measure}{end}" for end in ("", "_low", "_high"))
                row |= dict(zip(columns, ends.tolist(), strict=True))
            yield row


def _student(values: pd.Series) -> np.ndarray:
    """Return the mean, and the ends of Student's 95% interval."""
    half = stats.t.ppf(0.975, values.count() - 1) * values.sem()
    return np.array([values.mean(), values.mean() - half, values.mean() + half])
