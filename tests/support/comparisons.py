"""Small comparisons, made-up episodes and the file that stores them."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pandas as pd

from fml.experiments.plan import make_plan

ONE = {"levels": [0], "episodes": 1, "workers": 1}


def query(path, sql):
    with closing(sqlite3.connect(path, timeout=60)) as connection, connection:
        return connection.execute(sql).fetchall()


def plan(games="keyhunt", agents="mcts", models="true", levels=None, episodes=1):
    return make_plan(games, agents, models, levels, episodes, 0, None, None, Path("fits"))


def played(agent, wins, *, game="g", model="true", scores=None, steps=None, fit=None):
    """One episode for each of `wins`, where None is a failure."""
    return [
        {"game": game, "agent": agent, "model": model, "steps": steps, "fit": fit}
        | {"level": 0, "seed": seed, "won": won, "error": "<broken>" if won is None else None}
        | {"score": None if won is None else scores[seed] if scores else 0.0}
        | dict.fromkeys(("ticks", "calls", "cpu_seconds"), None if won is None else 10)
        | {"fml_version": "0", "digest": "d", "agent_settings": "{}", "model_settings": "{}"}
        for seed, won in enumerate(wins)
    ]


def frame(*parts):
    kinds = {"won": "boolean", "steps": "Int64", "fit": "Int64", "score": float}
    return pd.DataFrame([row for part in parts for row in part]).astype(kinds)
