"""Print the tables of docs/learners.md from the exports of learners.toml. It plays nothing.

python benchmarks/learner_tables.py [FOLDER]
"""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats

from fml.common.intervals import proportion

EXPORTS = Path(__file__).parent / "results" / "learners"
SCORES = ["exact", "brier", "calibration_error"]
COSTS = ["size", "fit_seconds"]


def read(path: Path) -> pd.DataFrame:
    """Return the rows of single games, each with its class and its learner or baseline."""
    table = pd.read_csv(path).dropna(subset="game")
    return table.assign(
        group=table.game.str.partition(":")[0], learner=table.name.str.removeprefix("mcts on ")
    )


def wins(rows: pd.DataFrame) -> str:
    """The fits of a recipe are averaged, so a run counts once in the interval."""
    rate = proportion((rows.win_rate * rows.runs).sum(), rows.runs.sum())
    return f"{rate.value:.2f} ({rate.low:.2f} to {rate.high:.2f})"


def by_class(models: pd.DataFrame, games: pd.DataFrame) -> Iterator[list[str]]:
    """Scores are means over the games, and costs are geometric means."""
    for group, own in models.groupby("group", sort=False):
        for steps, at_steps in own.groupby("steps"):
            for learner, rows in at_steps.groupby("learner", sort=False):
                size, seconds = stats.gmean(rows[COSTS])
                scores = (f"{it:.3f}" for it in rows[SCORES].mean())
                costs = f"{size:.0f}", f"{seconds:.2f}"
                yield [group, f"{steps:,}", f"`{learner}`", *scores, *costs, wins(rows)]
        for baseline, name in ("true", "true game"), ("random", "random agent"):
            rows = games[(games.group == group) & (games.learner == baseline)]
            yield [group, "", name, *[""] * len(SCORES + COSTS), wins(rows)]


def with_interval(values: pd.Series) -> np.ndarray:
    """Return the mean, and the ends of Student's 95% interval."""
    half = stats.t.ppf(0.975, values.count() - 1) * values.sem()
    return np.array([values.mean(), values.mean() - half, values.mean() + half])


def against_trees(models: pd.DataFrame) -> Iterator[list[str]]:
    """Pair each learner with `tree`. A game's step counts are averaged, so it counts once."""
    logs = models.assign(**{it: np.log(models[it]) for it in COSTS})
    for group, own in [("all", logs), *logs.groupby("group", sort=False)]:
        means = own.groupby(["learner", "game"])[[*SCORES, *COSTS, "win_rate"]].mean()
        for learner in own.learner[own.learner != "tree"].unique():
            gaps, cells = means.loc[learner] - means.loc["tree"], []
            for measure in gaps:
                ends = with_interval(gaps[measure])
                texts = [f"{np.exp(it):.2f}" if measure in COSTS else f"{it:+z.3f}" for it in ends]
                mark = "**" if ends[1] > 0 or ends[2] < 0 else ""
                cells.append(f"{mark}{texts[0]}{mark} ({texts[1]} to {texts[2]})")
            yield [group, f"`{learner}`", *cells]


def lines(folder: Path = EXPORTS) -> list[str]:
    models, games = read(folder / "models.csv"), read(folder / "games.csv")
    tables = by_class(models, games), against_trees(models)
    return [f"| {' | '.join(row)} |" for table in tables for row in table]


if __name__ == "__main__":
    print(*lines(*map(Path, sys.argv[1:])), sep="\n")
