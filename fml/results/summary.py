"""The statistics of a comparison.

An entrant is an agent with a model. A trial is a game, level and seed; the tables call it a run.
The fits of a recipe all play each trial, so their results are averaged and intervals count the
trial once. The trials of one game are correlated, so with several games those are the independent
cases.
"""

from itertools import combinations

import msgspec
import numpy as np
import pandas as pd

from fml.common.intervals import Estimate, Reals, paired_difference, retention
from fml.results.ranking import formula_1
from fml.results.significance import GameTest, Significance, mann_whitney_tests
from fml.results.tally import Tally, tally, total_algorithms, total_illegal_moves

_TRIAL = ["game", "level", "seed"]
_FIGURES = ["won", "score", "ticks"]
Trials = dict[str, pd.DataFrame]
"""By entrant: the `_FIGURES` of each finished trial."""
Names = dict[tuple[str, str], str]
"""Entrants by agent and model."""


class Standing(Tally):
    """An entrant's tally in one game or in all. Failed episodes count in `failed` alone."""

    failed: int
    points: float  # as in Formula 1


class Fit(msgspec.Struct):
    """One of the models that a recipe made from different seeds."""

    seed: int
    win_rate: Estimate


class Entrant(Standing):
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
    games: dict[str, Standing]
    illegal_moves: int | None = None  # that it chose on models of GDL games
    algorithms: dict[str, int] | None = None  # the moves that each search made, if MCTS handed over


class Difference(msgspec.Struct):
    """The first's win rate less the second's, over the trials that both finished."""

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
    """Compute all statistics from the episodes, as `fml.results.frames` gives them."""
    if episodes.empty:
        return Summary([], True, [], [], [], [], {})
    plain = episodes.model.isin(["", "true"])
    names = episodes.agent.where(
        (episodes.model == "") | plain.all(), episodes.agent + " on " + episodes.model
    )
    frame = episodes.astype(dict.fromkeys([*_FIGURES, "calls"], float))
    parts = dict(list(frame.groupby(names, sort=False)))
    trials = {name: _trials(part) for name, part in parts.items()}
    named = {(it.agent.iloc[0], it.model.iloc[0]): name for name, it in parts.items()}
    games = list(frame.game.unique())
    by_game = {name: dict(list(it.groupby("game"))) for name, it in trials.items()}
    contests = {
        game: {name: it[game] for name, it in by_game.items() if game in it} for game in games
    }
    points = {game: _points(contest) for game, contest in contests.items()}
    fml_of = {
        name: msgspec.json.decode(it.agent_settings.iloc[0]).get("fml_code")
        for name, it in parts.items()
    }
    peers = {  # retention sets an entrant only against those that the same code of fml played
        name: {k: it for k, it in named.items() if fml_of[it] == fml_of[name]} for name in parts
    }
    return Summary(
        games,
        len({frozenset(it.index) for it in trials.values()}) <= 1,
        [_entrant(name, parts[name], trials, peers[name], points) for name in parts],
        [
            Difference(first, second, _difference(trials[first], trials[second]))
            for first, second in combinations(trials, 2)
        ],
        *mann_whitney_tests({name: _one_fit_a_trial(part) for name, part in parts.items()}),
        {str(error): int(count) for error, count in frame.error.value_counts().items()},
    )


def _trials(episodes: pd.DataFrame) -> pd.DataFrame:
    return episodes[episodes.error.isna()].groupby(_TRIAL)[_FIGURES].mean()


def _one_fit_a_trial(episodes: pd.DataFrame) -> pd.DataFrame:
    """Keep one episode a trial, from each fit in turn. Means vary less, and mislead rank tests."""
    finished = episodes[episodes.error.isna()].sort_values("fit", kind="stable")
    trials = finished.groupby(_TRIAL)
    turns = trials.ngroup() % trials.won.transform("size")
    return _trials(finished[trials.cumcount() == turns])


def _common_wins(*trials: pd.DataFrame) -> tuple[Reals, Reals]:
    """Return `[entrants, clusters]` of wins on the trials that all have, and each cluster's trials.

    A cluster is a game, or a trial if there is only one game.
    """
    wins = pd.concat([it.won for it in trials], axis=1, join="inner")
    games, names = pd.factorize(wins.index.get_level_values("game"))
    clusters = games if len(names) > 1 else np.arange(len(wins))
    sums = [np.bincount(clusters, it) for it in wins.to_numpy(float).T]
    return np.array(sums), np.bincount(clusters).astype(float)


def _difference(first: pd.DataFrame, second: pd.DataFrame) -> Estimate:
    (ours, theirs), counts = _common_wins(first, second)
    return paired_difference(ours - theirs, counts)


def _points(contest: Trials) -> dict[str, float]:
    results = [tuple(trials.to_numpy().mean(axis=0)) for trials in contest.values()]
    return dict(zip(contest, formula_1(results), strict=True))


def _tally(episodes: pd.DataFrame, trials: pd.DataFrame) -> Tally:
    games = [part.to_numpy(float) for _, part in trials.groupby("game")]
    return tally(games, int(episodes.won.sum()), int(episodes.error.isna().sum()))


def _standing(episodes: pd.DataFrame, trials: pd.DataFrame, points: float) -> Standing:
    figures = msgspec.structs.asdict(_tally(episodes, trials))
    return Standing(**figures, failed=int(episodes.error.count()), points=points)


def _entrant(
    name: str,
    episodes: pd.DataFrame,
    trials: Trials,
    named: Names,
    points: dict[str, dict[str, float]],
) -> Entrant:
    first, moves = episodes.iloc[0], float(episodes.ticks.sum())
    by_game = dict(list(trials[name].groupby("game")))
    games = {
        game: _standing(part, by_game.get(game, trials[name][:0]), points[game].get(name, 0.0))
        for game, part in episodes.groupby("game", sort=False)
    }
    counted = episodes.calls[episodes.error.isna()].notna().all()
    illegal = episodes.get("illegal_moves", pd.Series()).dropna()
    algorithms = map(msgspec.json.decode, episodes.get("algorithms", pd.Series()).dropna())
    retained, over_random = _retentions(first.agent, first.model, trials, named)
    return Entrant(
        **msgspec.structs.asdict(
            _standing(episodes, trials[name], sum(it.points for it in games.values()))
        ),
        name=name,
        agent=first.agent,
        model=first.model,
        kind={"": "random", "true": "true"}.get(first.model, "learned"),
        steps=None if pd.isna(first.steps) else int(first.steps),
        calls_per_move=float(episodes.calls.sum()) / moves if moves and counted else None,
        cpu_ms_per_move=1000 * float(episodes.cpu_seconds.sum()) / moves if moves else None,
        retention=retained,
        retention_over_random=over_random,
        fits=[
            Fit(int(seed), _tally(part, _trials(part)).win_rate)
            for seed, part in episodes.groupby("fit")
        ],
        games=games,
        illegal_moves=total_illegal_moves(illegal),
        algorithms=total_algorithms(algorithms),
    )


def _retentions(
    agent: str, model: str, trials: Trials, named: Names
) -> tuple[Estimate | None, Estimate | None]:
    """Set a learned model against the same agent on the true game, and against random play."""
    name, true = named[agent, model], named.get((agent, "true"))
    random = next((other for (_, source), other in named.items() if not source), None)
    if true is None or true == name:
        return None, None

    def ratio(*names: str) -> Estimate:
        (learned, on_true, *floor), counts = _common_wins(*(trials[it] for it in names))
        return retention(learned, on_true, counts, *floor)

    return ratio(name, true), None if random is None else ratio(name, true, random)
