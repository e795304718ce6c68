"""The statistics of a comparison.

An entrant is an agent with a model. A run is a game, level and seed: the fits of a recipe all play
it, so their results are averaged, and intervals and tests count the run once.
"""

from collections.abc import Iterator
from itertools import combinations

import msgspec
import pandas as pd

from fml.comparing.ranking import SIGNIFICANCE, formula_1, holm, mann_whitney
from fml.estimates import Estimate, paired_difference, proportion, retention

_RUN = ["game", "level", "seed"]
_FIGURES = ["won", "score", "ticks"]
Runs = dict[str, pd.DataFrame]
"""By entrant: the `_FIGURES` of each finished run."""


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
    steps: int | None
    calls_per_move: float | None
    cpu_ms_per_move: float | None
    retention: Estimate | None
    retention_over_random: Estimate | None
    fits: list[Fit]
    games: dict[str, Tally]


class Difference(msgspec.Struct):
    """The first's win rate less the second's, over the runs that both finished."""

    first: str
    second: str
    win_rate: Estimate


class Significance(msgspec.Struct):
    """The games in which `better` beats `worse` by the Mann-Whitney test."""

    better: str
    worse: str
    wins: int = 0
    wins_holm: int = 0
    scores: int = 0
    scores_holm: int = 0


class Summary(msgspec.Struct):
    games: list[str]
    entrants: list[Entrant]
    differences: list[Difference]
    significance: list[Significance]
    errors: dict[str, int]  # failed episodes by their message


def summarise(episodes: pd.DataFrame) -> Summary:
    plain = episodes.model.isin(["", "true"])
    names = episodes.agent.where(
        (episodes.model == "") | plain.all(), episodes.agent + " on " + episodes.model
    )
    frame = episodes.astype(dict.fromkeys([*_FIGURES, "calls"], float))
    parts = dict(list(frame.groupby(names, sort=False)))
    runs = {name: _runs(part) for name, part in parts.items()}
    games = list(frame.game.unique())
    by_game = {name: dict(list(it.groupby("game"))) for name, it in runs.items()}
    contests = {
        game: {name: it[game] for name, it in by_game.items() if game in it} for game in games
    }
    points = {game: _points(contest) for game, contest in contests.items()}
    return Summary(
        games,
        [_entrant(name, parts, runs, points) for name in parts],
        [
            Difference(first, second, paired_difference(*_shared(runs[first], runs[second])))
            for first, second in combinations(runs, 2)
        ],
        _significance(list(runs), list(contests.values())),
        {str(error): int(count) for error, count in frame.error.value_counts().items()},
    )


def _runs(episodes: pd.DataFrame) -> pd.DataFrame:
    return episodes[episodes.error.isna()].groupby(_RUN)[_FIGURES].mean()


def _shared(*runs: pd.DataFrame) -> list[list[float]]:
    """Return each one's wins on the runs that all have."""
    wins: list[list[float]] = (
        pd.concat([it.won for it in runs], axis=1, join="inner").to_numpy().T.tolist()
    )
    return wins


def _points(contest: Runs) -> dict[str, float]:
    results = [tuple(runs.mean()) for runs in contest.values()]
    return dict(zip(contest, formula_1(results), strict=True))


def _tally(episodes: pd.DataFrame, points: float) -> Tally:
    runs, failed = _runs(episodes), int(episodes.error.count())
    rate = proportion(float(runs.won.sum()), len(runs))
    score, ticks = (float(runs[it].mean()) if len(runs) else None for it in ("score", "ticks"))
    return Tally(
        int(episodes.won.sum()), len(episodes) - failed, failed, rate, score, ticks, points
    )


def _entrant(name: str, parts: Runs, runs: Runs, points: dict[str, dict[str, float]]) -> Entrant:
    episodes = parts[name]
    first, moves = episodes.iloc[0], float(episodes.ticks.sum())
    games = {
        game: _tally(part, points[game].get(name, 0.0))
        for game, part in episodes.groupby("game", sort=False)
    }
    kept, kept_over_random = _retentions(name, parts, runs)
    return Entrant(
        **msgspec.structs.asdict(_tally(episodes, sum(it.points for it in games.values()))),
        name=name,
        agent=first.agent,
        model=first.model,
        steps=None if pd.isna(first.steps) else int(first.steps),
        calls_per_move=float(episodes.calls.sum()) / moves if moves else None,
        cpu_ms_per_move=1000 * float(episodes.cpu_seconds.sum()) / moves if moves else None,
        retention=kept,
        retention_over_random=kept_over_random,
        fits=[Fit(int(seed), _tally(part, 0).win_rate) for seed, part in episodes.groupby("fit")],
        games=games,
    )


def _retentions(name: str, parts: Runs, runs: Runs) -> tuple[Estimate | None, Estimate | None]:
    """Set a learned model against the same agent on the true game, and against random play."""
    entrants = {(it.agent.iloc[0], it.model.iloc[0]): other for other, it in parts.items()}
    agent, model = parts[name].agent.iloc[0], parts[name].model.iloc[0]
    true = entrants.get((agent, "true"))
    random = next((other for (_, source), other in entrants.items() if not source), None)
    if true is None or model == "true":
        return None, None

    def ratio(*names: str) -> Estimate:
        learned, on_true, *floor = _shared(*(runs[it] for it in names))
        return retention(sum(learned), sum(on_true), len(learned), *map(sum, floor))

    return ratio(name, true), None if random is None else ratio(name, true, random)


def _significance(names: list[str], contests: list[Runs]) -> list[Significance]:
    """Holm's family is all the games of one pair and one measure: the tests behind two cells."""
    found = []
    for first, second in combinations(names, 2):
        ahead, behind = Significance(first, second), Significance(second, first)
        for measure, column in (("wins", "won"), ("scores", "score")):
            tests = [mann_whitney(*it) for it in _samples(contests, first, second, column)]
            plain = [p for p, _ in tests]
            for field, p_values in ((measure, plain), (f"{measure}_holm", holm(plain))):
                leads = [it for (_, it), p in zip(tests, p_values, strict=True) if p < SIGNIFICANCE]
                setattr(ahead, field, leads.count(True))
                setattr(behind, field, leads.count(False))
        found += [ahead, behind]
    return found


def _samples(
    contests: list[Runs], first: str, second: str, column: str
) -> Iterator[tuple[pd.Series, pd.Series]]:
    """Yield each game's results of two entrants, on the runs that both finished."""
    for contest in contests:
        if first in contest and second in contest:
            x, y = contest[first][column].align(contest[second][column], join="inner")
            if len(x):
                yield x, y
