"""The statistics of a comparison.

An entrant is an agent with a model. A run is a game, level and seed: the fits of a recipe all play
it, so their results are averaged, and intervals count the run once. Over several games, the runs of
a game are alike, so the games are the independent cases.
"""

from collections import Counter
from itertools import combinations

import msgspec
import numpy as np
import pandas as pd

from fml.common.intervals import Estimate, Reals, paired_difference, retention, win_rate
from fml.results.ranking import formula_1
from fml.results.significance import GameTest, Significance, mann_whitney_tests

_RUN = ["game", "level", "seed"]
_FIGURES = ["won", "score", "ticks"]
Runs = dict[str, pd.DataFrame]
"""By entrant: the `_FIGURES` of each finished run."""
Names = dict[tuple[str, str], str]
"""Entrants by agent and model."""


class Tally(msgspec.Struct):
    """Failed episodes count in `failed` alone."""

    wins: int
    episodes: int
    failed: int
    win_rate: Estimate
    mean_score: float | None
    mean_ticks: float | None
    points: float


class Fit(msgspec.Struct):
    seed: int
    win_rate: Estimate


class Entrant(Tally):
    name: str
    agent: str
    model: str
    kind: str  # "true", "learned" or "random"
    steps: int | None
    calls_per_move: float | None
    cpu_ms_per_move: float | None
    retention: Estimate | None
    retention_over_random: Estimate | None
    fits: list[Fit]
    games: dict[str, Tally]
    illegal_moves: int | None = None  # that it chose on models of GDL games
    algorithms: dict[str, int] | None = None  # the moves that each search made, if MCTS handed over


class Difference(msgspec.Struct):
    """The first's win rate less the second's, over the runs that both finished."""

    first: str
    second: str
    win_rate: Estimate


class Summary(msgspec.Struct):
    games: list[str]
    same_runs: bool  # all entrants finished the same ones, so pooled figures can be compared
    entrants: list[Entrant]
    differences: list[Difference]
    significance: list[Significance]
    tests: list[GameTest]
    errors: dict[str, int]  # failed episodes by their message


def summarise(episodes: pd.DataFrame) -> Summary:
    if episodes.empty:
        return Summary([], True, [], [], [], [], {})
    plain = episodes.model.isin(["", "true"])
    names = episodes.agent.where(
        (episodes.model == "") | plain.all(), episodes.agent + " on " + episodes.model
    )
    frame = episodes.astype(dict.fromkeys([*_FIGURES, "calls"], float))
    parts = dict(list(frame.groupby(names, sort=False)))
    runs = {name: _runs(part) for name, part in parts.items()}
    named = {(it.agent.iloc[0], it.model.iloc[0]): name for name, it in parts.items()}
    games = list(frame.game.unique())
    by_game = {name: dict(list(it.groupby("game"))) for name, it in runs.items()}
    contests = {
        game: {name: it[game] for name, it in by_game.items() if game in it} for game in games
    }
    points = {game: _points(contest) for game, contest in contests.items()}
    fml_of = {
        name: msgspec.json.decode(it.agent_settings.iloc[0]).get("fml_code")
        for name, it in parts.items()
    }
    peers = {
        name: {k: it for k, it in named.items() if fml_of[it] == fml_of[name]} for name in parts
    }
    return Summary(
        games,
        len({frozenset(it.index) for it in runs.values()}) <= 1,
        [_entrant(name, parts[name], runs, peers[name], points) for name in parts],
        [
            Difference(first, second, _difference(runs[first], runs[second]))
            for first, second in combinations(runs, 2)
        ],
        *mann_whitney_tests({name: _one_fit_a_run(part) for name, part in parts.items()}),
        {str(error): int(count) for error, count in frame.error.value_counts().items()},
    )


def _runs(episodes: pd.DataFrame) -> pd.DataFrame:
    return episodes[episodes.error.isna()].groupby(_RUN)[_FIGURES].mean()


def _one_fit_a_run(episodes: pd.DataFrame) -> pd.DataFrame:
    """Let the fits take turns. Their means vary less than episodes, which misleads rank tests."""
    finished = episodes[episodes.error.isna()].sort_values("fit", kind="stable")
    runs = finished.groupby(_RUN)
    turns = runs.ngroup() % runs.won.transform("size")
    return _runs(finished[runs.cumcount() == turns])


def _shared(*runs: pd.DataFrame) -> tuple[Reals, Reals]:
    """Return `[entrants, clusters]` of wins on the runs that all have, and each cluster's runs.

    A cluster is a game, or a run if there is only one game.
    """
    wins = pd.concat([it.won for it in runs], axis=1, join="inner")
    games, names = pd.factorize(wins.index.get_level_values("game"))
    clusters = games if len(names) > 1 else np.arange(len(wins))
    sums = [np.bincount(clusters, it) for it in wins.to_numpy(float).T]
    return np.array(sums), np.bincount(clusters).astype(float)


def _difference(first: pd.DataFrame, second: pd.DataFrame) -> Estimate:
    (ours, theirs), counts = _shared(first, second)
    return paired_difference(ours - theirs, counts)


def _points(contest: Runs) -> dict[str, float]:
    results = [tuple(runs.to_numpy().mean(axis=0)) for runs in contest.values()]
    return dict(zip(contest, formula_1(results), strict=True))


def _win_rate(runs: pd.DataFrame) -> Estimate:
    games = runs.won.groupby("game")
    return win_rate(games.sum().tolist(), games.size().tolist())


def _tally(episodes: pd.DataFrame, runs: pd.DataFrame, points: float) -> Tally:
    wins, failed = int(episodes.won.sum()), int(episodes.error.count())
    score, ticks = (float(runs[it].mean()) if len(runs) else None for it in ("score", "ticks"))
    return Tally(wins, len(episodes) - failed, failed, _win_rate(runs), score, ticks, points)


def _entrant(
    name: str, episodes: pd.DataFrame, runs: Runs, named: Names, points: dict[str, dict[str, float]]
) -> Entrant:
    first, moves = episodes.iloc[0], float(episodes.ticks.sum())
    by_game = dict(list(runs[name].groupby("game")))
    games = {
        game: _tally(part, by_game.get(game, runs[name][:0]), points[game].get(name, 0.0))
        for game, part in episodes.groupby("game", sort=False)
    }
    counted = episodes.calls[episodes.error.isna()].notna().all()
    illegal = episodes.get("illegal_moves", pd.Series()).dropna()
    handed_over = map(msgspec.json.decode, episodes.get("algorithms", pd.Series()).dropna())
    kept, kept_over_random = _retentions(first.agent, first.model, runs, named)
    return Entrant(
        **msgspec.structs.asdict(
            _tally(episodes, runs[name], sum(it.points for it in games.values()))
        ),
        name=name,
        agent=first.agent,
        model=first.model,
        kind={"": "random", "true": "true"}.get(first.model, "learned"),
        steps=None if pd.isna(first.steps) else int(first.steps),
        calls_per_move=float(episodes.calls.sum()) / moves if moves and counted else None,
        cpu_ms_per_move=1000 * float(episodes.cpu_seconds.sum()) / moves if moves else None,
        retention=kept,
        retention_over_random=kept_over_random,
        fits=[Fit(int(seed), _win_rate(_runs(part))) for seed, part in episodes.groupby("fit")],
        games=games,
        illegal_moves=int(illegal.sum()) if len(illegal) else None,
        algorithms=dict(sum(map(Counter, handed_over), Counter())) or None,
    )


def _retentions(
    agent: str, model: str, runs: Runs, named: Names
) -> tuple[Estimate | None, Estimate | None]:
    """Set a learned model against the same agent on the true game, and against random play."""
    name, true = named[agent, model], named.get((agent, "true"))
    random = next((other for (_, source), other in named.items() if not source), None)
    if true is None or true == name:
        return None, None

    def ratio(*names: str) -> Estimate:
        (learned, on_true, *floor), counts = _shared(*(runs[it] for it in names))
        return retention(learned, on_true, counts, *floor)

    return ratio(name, true), None if random is None else ratio(name, true, random)
