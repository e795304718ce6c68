"""Decide among shortlisted planners by playing trial episodes inside the forward model.

The rule is win-stay, lose-shift (Robbins, 1952): a planner is tried again after a win, and the next
one otherwise. The trials stop at a planner's second win. Of those that won at all, the one with the
highest (wins + 1) / (trials + 2) plays.

If none won, the first of the shortlist plays in a world of objects. Elsewhere the return may be all
that counts, so the highest mean return over the rounds that all completed decides. The n-th trials
of all planners share a seed.
"""

from typing import Any, NamedTuple

from fml.agents.hyper.portfolios import searcher
from fml_engine.contract.seeds import derive_seed
from fml_engine.contract.state import State, StateLike, as_observation, copy_of
from fml_search.searcher import Searcher

MAX_TRIALS = 1_000
_MOST_TICKS = {"objects": 2_000, "arrays": 200}  # of a trial, since a model may know no time limit
_ENOUGH_WINS = 2


class Trial(NamedTuple):
    config: str
    won: bool
    score: float
    calls: int  # the planner's, and one for each step of the trial itself


def run_trials(
    root: StateLike,
    shortlist: dict[str, str],
    most: int,
    calls: int | None,
    ms: float | None,
    seed: int,
) -> tuple[str, list[Trial]]:
    """Play up to `most` trials from `root`, and return the best label and the trials.

    `shortlist` has the planners by label, and `calls` and `ms` are the budget of a move. Trials
    that cannot change the choice are not played: a lone one, or any in a model of objects that
    knows no win.
    """
    labels, kind = list(shortlist), as_observation(root.observe()).kind
    if most < 2 or (kind == "objects" and isinstance(root, State) and root.header.no_known_win):
        return labels[0], []
    trials: dict[str, list[Trial]] = {label: [] for label in labels}
    played: list[Trial] = []

    def wins(label: str) -> int:
        return sum(it.won for it in trials[label])

    def estimated_win_rate(label: str) -> float:
        """Laplace's rule of succession, or 0 for a planner that never won."""
        return (wins(label) + 1) / (len(trials[label]) + 2) if wins(label) else 0.0

    while len(played) < most and max(map(wins, labels)) < _ENOUGH_WINS:
        label = labels[sum(not it.won for it in played) % len(labels)]
        own = derive_seed(seed, "trial", len(trials[label]))
        planner = searcher(shortlist[label], calls, ms, own)
        played.append(_play(copy_of(root, own), label, planner, _MOST_TICKS[kind]))
        trials[label].append(played[-1])
    if kind == "objects" or any(it.won for it in played):
        return max(labels, key=estimated_win_rate), played
    tried = labels[: len(played)]
    rounds = len(played) // len(tried)
    return max(tried, key=lambda label: sum(it.score for it in trials[label][:rounds])), played


def _play(state: StateLike, config: str, planner: Searcher[Any], ticks: int) -> Trial:
    """A win that a learned model predicts without evidence does not count."""
    calls = 0
    for _ in range(ticks):
        if (state.header if isinstance(state, State) else state.observe()).done:
            break
        state.step(planner.act(state))
        calls += planner.calls_used + 1
    seen = as_observation(state.observe())
    won = seen.outcome == "win" and getattr(state, "evidence", 1) > 0
    return Trial(config, won, seen.score, calls)
