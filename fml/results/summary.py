"""The statistics of a comparison.

An entrant is an agent with a model. A trial is a game, level and seed; the tables call it a run.
The fits of a recipe all play each trial, so their results are averaged and intervals count the
trial once. The trials of one game are correlated, so with several games those are the independent
cases.
"""

from collections.abc import Sequence
from itertools import combinations
from typing import TypeVar

import msgspec
import pandas as pd
from msgspec.structs import asdict

from fml.common.intervals import Estimate, Reals, paired_difference
from fml.results.accuracy import Accuracies, Accuracy, mean_accuracy
from fml.results.costs import Cost, Costs, mean_cost
from fml.results.returns import Returns, rank_by_return
from fml.results.significance import GameTest, Significance, mann_whitney_tests
from fml.results.tally import Games, Tally, by_cluster, retention_of, tally, totals

T = TypeVar("T")
POINTS = (25, 18, 15, 12, 10, 8, 6, 4, 2, 1)  # by place
_TRIAL = ["game", "level", "seed"]
_FIGURES = ["won", "score", "ticks"]
Trials = dict[str, pd.DataFrame]
"""By entrant: the `_FIGURES` of each finished trial."""
Role = tuple[str, str, str | None]
"""An entrant's agent and model, and the digest of the fml that played it."""
Points = dict[str, dict[str, float]]
"""By game and entrant."""


class Standing(Tally):
    """An entrant's tally in one game or in all. Failed episodes are left out of the tally."""

    failed: int
    points: float  # as in Formula 1
    accuracy: Accuracy | None  # of its model's predictions: the mean over fits, and then games
    cost: Cost | None  # of its model, averaged likewise


class Fit(msgspec.Struct):
    """One of the models that a recipe made from different seeds."""

    seed: int
    win_rate: Estimate
    mean_score: float | None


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
    ranked_by: str = "wins"  # or "return", if no episode of any game was won
    ranking: list[str] = []  # the entrants by their points, the best first
    returns_by_game: dict[str, Returns] = {}  # of the games in which no episode was won


def summarise(
    episodes: pd.DataFrame, accuracies: Accuracies | None = None, costs: Costs | None = None
) -> Summary:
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
    games = list(frame.game.unique())
    by_game = {name: dict(list(it.groupby("game"))) for name, it in trials.items()}
    points = {game: _points(part, names) for game, part in frame.groupby("game")}
    roles = {name: _role(part.iloc[0]) for name, part in parts.items()}
    measured = accuracies or {}, costs or {}
    entrants = [_entrant(it, parts[it], trials, roles, points, *measured) for it in parts]
    won = set(frame.game[frame.won > 0])
    returns = {game: _returns(game, by_game, roles) for game in games if game not in won}
    return Summary(
        games,
        len({frozenset(it.index) for it in trials.values()}) <= 1,
        entrants,
        [
            Difference(first, second, _difference(trials[first], trials[second]))
            for first, second in combinations(trials, 2)
        ],
        *mann_whitney_tests({name: _one_fit_a_trial(part) for name, part in parts.items()}),
        {str(error): int(count) for error, count in frame.error.value_counts().items()},
        "return" if not won and any(returns.values()) else "wins",
        [it.name for it in sorted(entrants, key=_rank)],
        {game: it for game, it in returns.items() if it},
    )


def _rank(it: Entrant) -> tuple[bool, float, float, float]:
    """Only ten places earn points, so wins and scores order the rest."""
    return not it.episodes, -it.points, -(it.win_rate.value or 0), -(it.mean_score or 0)


def _returns(
    game: str, by_game: dict[str, dict[str, pd.DataFrame]], roles: dict[str, Role]
) -> Returns | None:
    scores = {name: it[game].score.to_dict() for name, it in by_game.items() if game in it}
    found = {name: _baselines(name, roles) for name in scores}
    complete = {name: (true, random) for name, (true, random) in found.items() if true and random}
    return rank_by_return(scores, complete)


def _role(episode: pd.Series) -> Role:
    return episode.agent, episode.model, msgspec.json.decode(episode.agent_settings).get("fml_code")


def _trials(episodes: pd.DataFrame) -> pd.DataFrame:
    return episodes[episodes.error.isna()].groupby(_TRIAL)[_FIGURES].mean()


def _one_fit_a_trial(episodes: pd.DataFrame) -> pd.DataFrame:
    """Keep one episode a trial, from each fit in turn. Means vary less, and mislead rank tests."""
    finished = episodes[episodes.error.isna()].sort_values("fit", kind="stable")
    trials = finished.groupby(_TRIAL)
    turns = trials.ngroup() % trials.won.transform("size")
    return _trials(finished[trials.cumcount() == turns])


def _common_wins(*trials: pd.DataFrame) -> tuple[Reals, Games]:
    """Return `[entrants, trials]` of wins on the trials that all have, and each trial's game."""
    wins = pd.concat([it.won for it in trials], axis=1, join="inner")
    return wins.to_numpy(float).T, pd.factorize(wins.index.get_level_values("game"))[0]


def _difference(first: pd.DataFrame, second: pd.DataFrame) -> Estimate:
    (ours, theirs), counts = by_cluster(*_common_wins(first, second))
    return paired_difference(ours - theirs, counts)


def formula_1(results: Sequence[tuple[float, float, float]]) -> list[float]:
    """Return one game's points, given each agent's win rate, mean score and mean ticks.

    The shorter game wins the last tie-break. Agents still tied share the points of their places.
    """
    keys = [(round(-wins, 9), round(-score, 9), round(ticks, 9)) for wins, score, ticks in results]
    ranked = sorted(keys)
    return [sum(POINTS[ranked.index(it) :][: keys.count(it)]) / keys.count(it) for it in keys]


def _points(episodes: pd.DataFrame, names: pd.Series) -> dict[str, float]:
    """Return the points of one game. A failed episode counts as the worst possible."""
    worst = {"won": 0.0, "score": episodes.score.min(), "ticks": episodes.ticks.max()}
    has_finished = episodes.won.notna().groupby(names).transform("any")
    figures = episodes.assign(entrant=names).fillna(worst)[has_finished]
    trials = figures.groupby(["entrant", *_TRIAL])[_FIGURES].mean()
    means = trials.groupby("entrant").mean()
    return dict(zip(means.index, formula_1(means.to_numpy().tolist()), strict=True))


def _standing(
    episodes: pd.DataFrame,
    trials: pd.DataFrame,
    points: float = 0,
    accuracy: Accuracy | None = None,
    cost: Cost | None = None,
) -> Standing:
    games = [part.to_numpy(float) for _, part in trials.groupby("game")]
    figures = tally(games, int(episodes.won.sum()), int(episodes.error.isna().sum()))
    failed = int(episodes.error.count())
    return Standing(**asdict(figures), failed=failed, points=points, accuracy=accuracy, cost=cost)


def _of_fits(episodes: pd.DataFrame, figures: dict[tuple[str, str], T]) -> list[T]:
    """Return the figures of the fits that one entrant played in one game."""
    keys = ((episodes.digest.iloc[0], it) for it in episodes.model_settings.unique())
    return [figures[it] for it in keys if it in figures]


def _entrant(
    name: str,
    episodes: pd.DataFrame,
    trials: Trials,
    roles: dict[str, Role],
    points: Points,
    accuracies: Accuracies,
    costs: Costs,
) -> Entrant:
    first, moves = episodes.iloc[0], float(episodes.ticks.sum())
    by_game = dict(list(trials[name].groupby("game")))
    games = {
        game: _standing(
            part,
            by_game.get(game, trials[name][:0]),
            points[game].get(name, 0.0),
            mean_accuracy(_of_fits(part, accuracies)),
            mean_cost(_of_fits(part, costs)),
        )
        for game, part in episodes.groupby("game", sort=False)
    }
    counted = episodes.calls[episodes.error.isna()].notna().all()
    illegal = episodes.get("illegal_moves", pd.Series()).dropna()
    algorithms = map(msgspec.json.decode, episodes.get("algorithms", pd.Series()).dropna())
    retained, over_random = _retentions(name, trials, roles)
    total = sum(it.points for it in games.values())
    accuracy = mean_accuracy([it.accuracy for it in games.values() if it.accuracy])
    cost = mean_cost([it.cost for it in games.values() if it.cost])
    fits = {seed: _standing(part, _trials(part)) for seed, part in episodes.groupby("fit")}
    return Entrant(
        **asdict(_standing(episodes, trials[name], total, accuracy, cost)),
        name=name,
        agent=first.agent,
        model=first.model,
        kind={"": "random", "true": "true"}.get(first.model, "learned"),
        steps=None if pd.isna(first.steps) else int(first.steps),
        calls_per_move=float(episodes.calls.sum()) / moves if moves and counted else None,
        cpu_ms_per_move=1000 * float(episodes.cpu_seconds.sum()) / moves if moves else None,
        retention=retained,
        retention_over_random=over_random,
        fits=[Fit(int(seed), it.win_rate, it.mean_score) for seed, it in fits.items()],
        games=games,
        **totals(illegal, algorithms),
    )


def _baselines(name: str, roles: dict[str, Role]) -> tuple[str | None, str | None]:
    """Name what a learned model is set against: the same agent on the true game, and random play.

    Only entrants that the same code of fml played count.
    """
    agent, _, code = roles[name]
    true = next((it for it, role in roles.items() if role == (agent, "true", code)), None)
    random = next((it for it, role in roles.items() if role[1:] == ("", code)), None)
    return None if true == name else true, random


def _retentions(
    name: str, trials: Trials, roles: dict[str, Role]
) -> tuple[Estimate | None, Estimate | None]:
    true, random = _baselines(name, roles)
    if true is None:
        return None, None
    ratio = retention_of(*_common_wins(trials[name], trials[true]))
    if random is None:
        return ratio, None
    return ratio, retention_of(*_common_wins(trials[name], trials[true], trials[random]))
