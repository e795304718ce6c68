"""The statistics of a comparison.

An entrant is an agent with a model. A run is a game, level and seed: the fits of a recipe all play
it, so their results are averaged, and intervals and tests count the run once.
"""

from collections.abc import Iterator
from itertools import combinations

import msgspec
import numpy as np
import pandas as pd

from fml.comparing.ranking import SIGNIFICANCE, Floats, formula_1, holm, mann_whitney
from fml.estimates import Estimate, paired_difference, proportion, retention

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
    same_runs: bool  # all entrants finished the same ones, so pooled figures can be compared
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
    named = {(it.agent.iloc[0], it.model.iloc[0]): name for name, it in parts.items()}
    games = list(frame.game.unique())
    by_game = {name: dict(list(it.groupby("game"))) for name, it in runs.items()}
    contests = {
        game: {name: it[game] for name, it in by_game.items() if game in it} for game in games
    }
    points = {game: _points(contest) for game, contest in contests.items()}
    return Summary(
        games,
        len({frozenset(it.index) for it in runs.values()}) <= 1,
        [_entrant(name, parts[name], runs, named, points) for name in parts],
        [
            Difference(first, second, paired_difference(*_shared(runs[first], runs[second])))
            for first, second in combinations(runs, 2)
        ],
        _significance(runs),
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
    results = [tuple(runs.to_numpy().mean(axis=0)) for runs in contest.values()]
    return dict(zip(contest, formula_1(results), strict=True))


def _win_rate(runs: pd.DataFrame) -> Estimate:
    return proportion(float(runs.won.sum()), len(runs))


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
    illegal = episodes.get("illegal_moves", pd.Series()).dropna()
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
        calls_per_move=float(episodes.calls.sum()) / moves if moves else None,
        cpu_ms_per_move=1000 * float(episodes.cpu_seconds.sum()) / moves if moves else None,
        retention=kept,
        retention_over_random=kept_over_random,
        fits=[Fit(int(seed), _win_rate(_runs(part))) for seed, part in episodes.groupby("fit")],
        games=games,
        illegal_moves=int(illegal.sum()) if len(illegal) else None,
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
        learned, on_true, *floor = _shared(*(runs[it] for it in names))
        return retention(sum(learned), sum(on_true), len(learned), *map(sum, floor))

    return ratio(name, true), None if random is None else ratio(name, true, random)


def _significance(runs: Runs) -> list[Significance]:
    """Holm's family is all the games of one pair and one measure: the tests behind two cells."""
    pairs = list(combinations(runs, 2))
    cells = [(Significance(*pair), Significance(*pair[::-1])) for pair in pairs]
    for measure, column in (("wins", "won"), ("scores", "score")) if pairs else ():
        results = pd.concat([it[column] for it in runs.values()], axis=1)
        tests: list[list[tuple[float, bool]]] = [[] for _ in pairs]
        for _, game in results.groupby("game"):
            for number, p, higher in _test_pairs(game.to_numpy().T):
                tests[number].append((p, higher))
        for (ahead, behind), family in zip(cells, tests, strict=True):
            plain, leads = np.array(family, float).reshape(-1, 2).T
            for field, p_values in ((measure, plain), (f"{measure}_holm", holm(plain))):
                found = leads[p_values < SIGNIFICANCE].tolist()
                setattr(ahead, field, found.count(True))
                setattr(behind, field, found.count(False))
    return [cell for both in cells for cell in both]


def _test_pairs(results: Floats) -> Iterator[tuple[int, float, bool]]:
    """Test each pair of one game's `[entrants, runs]` on the runs that both finished.

    Yield the pair's number, p and whether its first leads. Pairs with the same runs go together,
    since SciPy takes as long for one test as for hundreds.
    """
    first, second = np.triu_indices(len(results), 1)
    shared = ~np.isnan(results[first] + results[second])
    groups: dict[bytes, list[int]] = {}
    for number, mask in enumerate(shared):
        groups.setdefault(mask.tobytes(), []).append(number)
    for numbers in groups.values():
        if (columns := results[:, shared[numbers[0]]]).size:
            tests = mann_whitney(columns[first[numbers]], columns[second[numbers]])
            yield from zip(numbers, *tests, strict=True)
