"""Mann-Whitney tests of each pair of entrants, game by game, as in the GVGAI papers."""

from collections.abc import Iterator
from itertools import combinations

import msgspec
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fml.common.intervals import Reals

SIGNIFICANCE = 0.05
MOST_LISTED = 20  # entrants; beyond that only the first one's tests are kept, not millions


class Significance(msgspec.Struct):
    """The games in which `first` beats `second` at p < 0.05. Each pair stands in both orders."""

    first: str
    second: str
    games_by_wins: int = 0
    games_by_wins_holm: int = 0
    games_by_scores: int = 0
    games_by_scores_holm: int = 0


class GameTest(msgspec.Struct):
    """One test of two entrants in one game."""

    first: str
    second: str
    game: str
    measure: str  # "wins" or "scores"
    ahead: str | None  # the one that ranks higher, if p < 1
    p: float
    p_holm: float


def mann_whitney_tests(
    trials: dict[str, pd.DataFrame],
) -> tuple[list[Significance], list[GameTest]]:
    """Test each pair of entrants in each game, on scores and any wins. `trials` are by entrant.

    Return each pair's counts of significant games, and the single tests. Holm's correction is over
    all the games of one pair and one measure.
    """
    pairs, names, shown = list(combinations(trials, 2)), list(trials), list[GameTest]()
    cells = [(Significance(*pair), Significance(*pair[::-1])) for pair in pairs]
    for measure, column in (("wins", "won"), ("scores", "score")) if pairs else ():
        results = pd.concat([it[column] for it in trials.values()], axis=1)
        if column == "won" and not results.any(axis=None):
            continue
        families: list[dict[str, tuple[float, bool]]] = [{} for _ in pairs]
        for game, part in results.groupby("game"):
            for number, p, higher in _test_game(part.to_numpy().T):
                families[number][game] = p, higher
        for (first, second), (ahead, behind), family in zip(pairs, cells, families, strict=True):
            plain, leads = np.array([*family.values()], float).reshape(-1, 2).T
            adjusted = holm(plain)
            for field, p_values in (measure, plain), (f"{measure}_holm", adjusted):
                significant = leads[p_values < SIGNIFICANCE].tolist()
                setattr(ahead, f"games_by_{field}", significant.count(True))
                setattr(behind, f"games_by_{field}", significant.count(False))
            if len(names) <= MOST_LISTED or first == names[0]:
                for (game, (p, higher)), p_holm in zip(family.items(), adjusted, strict=True):
                    leader = None if p >= 1 else first if higher else second
                    shown.append(
                        GameTest(first, second, game, measure, leader, float(p), float(p_holm))
                    )
    return [cell for both in cells for cell in both], shown


def _test_game(results: Reals) -> Iterator[tuple[int, float, bool]]:
    """Test each pair of one game's `[entrants, trials]` on the trials that both finished.

    Yield the pair's number, p and whether its first leads. Pairs with the same trials are
    batched, since SciPy takes as long for one test as for hundreds.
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


def mann_whitney(first: Reals, second: Reals) -> tuple[Reals, NDArray[np.bool_]]:
    """Test each row of one `[tests, trials]` array against that of the other.

    Return the two-sided p, corrected for ties, and whether the first ranks higher. With only two
    values, as in wins, the normal approximation finds too much, so p is exact, as in Fisher's test.
    """
    from scipy.stats import hypergeom, mannwhitneyu

    both, trials = np.hstack([first, second]), first.shape[1]
    varied = np.ptp(both, axis=1) > 0
    p, higher = np.ones(len(first)), np.zeros(len(first), bool)
    if varied.any():
        test = mannwhitneyu(first[varied], second[varied], axis=1, method="asymptotic")
        p[varied] = test.pvalue
        higher[varied] = test.statistic > trials**2 / 2
    top = both == both.max(axis=1, keepdims=True)
    binary = varied & (top | (both == both.min(axis=1, keepdims=True))).all(axis=1)
    ours, theirs = top[binary, :trials].sum(axis=1), top[binary, trials:].sum(axis=1)
    tail = hypergeom.cdf(np.minimum(ours, theirs), 2 * trials, ours + theirs, trials)
    p[binary] = np.minimum(2 * tail, 1)
    return p, higher


def holm(p_values: Reals) -> Reals:
    """Return the p-values adjusted by Holm's step-down method, in the order given."""
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1.0)
