"""Run a TOML file of `fml compare`, and give its standings as rows."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import fml
from fml.experiments.compare import Comparison
from fml.experiments.config import read_config
from fml.results.summary import Standing, Summary
from fml_engine.contract.errors import InputError
from harness import paths
from harness.catalogue import TINY_GAME
from harness.results import Row
from measures.summaries import with_interval

_BUDGET = re.compile(r",calls=\d+$")  # ends the name of a game against a planner


def compare(file: str, workers: int | None, tiny: bool = False) -> list[Row]:
    return standings(play(file, workers, tiny).summary)


def play(file: str, workers: int | None, tiny: bool) -> Comparison:
    """Play the episodes that the current folder lacks. None of them may fail."""
    keywords = {"workers": workers, "out": f"{Path(file).stem}.sqlite"}
    keywords |= read_config(paths.BENCHMARKS / file)
    comparison = fml.compare(**(_shrunk(keywords) if tiny else keywords), progress=_progress())
    if errors := comparison.summary.errors:
        raise InputError(f"{file}: some episodes failed: {errors}")
    return comparison


def standings(summary: Summary) -> list[Row]:
    """Return a row for each entrant, and then for each entrant in each game.

    `behind_first` is the win rate of the file's first entrant less this one's, on the same runs.
    """
    first = summary.entrants[0].name
    behind = {it.second: it.win_rate for it in summary.differences if it.first == first}
    pooled = [
        _row(it.name, it)
        | with_interval("retention", it.retention)
        | with_interval("behind_first", behind.get(it.name))
        for it in summary.entrants
    ]
    return pooled + [
        _row(f"{it.name} in {_BUDGET.sub('', game)}", standing)
        for it in summary.entrants
        for game, standing in it.games.items()
    ]


def _row(case: str, standing: Standing) -> Row:
    row = {"case": case, "wins": standing.wins, "episodes": standing.episodes}
    row |= with_interval("win_rate", standing.win_rate)
    row |= {"mean_score": standing.mean_score, "points": standing.points}
    return row | ({"exact": standing.accuracy.exact} if standing.accuracy else {})


def _progress() -> Callable[[int, int], None]:
    """Return a function that prints a line for each twentieth of the work."""
    shown: set[int] = set()

    def show(done: int, total: int) -> None:
        if (part := 20 * done // max(total, 1)) not in shown:
            shown.add(part)
            print(f"  {done:,} of {total:,} fits and episodes", flush=True)

    return show


def _shrunk(keywords: dict[str, Any]) -> dict[str, Any]:
    small = {"episodes": 1, "workers": 1, "out": Path(keywords["out"]).name}
    small |= {"ms": 1} if "ms" in keywords else {"calls": 10}
    small |= {"levels": [0]} if "opponents" in keywords else {"levels": [3], "games": [TINY_GAME]}
    if isinstance(games := keywords.get("games"), dict):  # a measure may need their labels
        small["games"] = dict(list(games.items())[:2])
    match keywords.get("models"):
        case dict(models):
            small["models"] = {label: _small_recipe(it) for label, it in models.items()}
        case list(models):
            small["models"] = [_small_recipe(it) for it in models]
    return keywords | small


def _small_recipe(recipe: str) -> str:
    """Take a fiftieth of the first number of steps."""
    if recipe != "true" and "steps=" not in recipe:
        return f"{recipe},steps=100"
    return re.sub(r"steps=(\d+)[\d+]*", lambda it: f"steps={max(10, int(it[1]) // 50)}", recipe)
