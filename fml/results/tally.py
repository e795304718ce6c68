"""The figures of an agent's episodes, which `run`, `play` and `compare` all report."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from fml.agents.result import Result
from fml.common.intervals import Estimate, Reals, retention, win_rate

Games = NDArray[np.intp]
"""`[trials]`: the game of each trial, numbered from 0."""


class Tally(msgspec.Struct):
    """The means are None if no episode finished."""

    wins: int
    episodes: int
    mean_score: float | None
    mean_ticks: float | None
    win_rate: Estimate


class AgentSummary(Tally):
    illegal_moves: int | None = None  # that it chose, if it had to predict the legal ones
    algorithms: dict[str, int] | None = None  # the moves that each search made, if MCTS handed over


def tally(games: Sequence[Reals], wins: int, episodes: int) -> Tally:
    """Average over the trials of one or more games.

    A trial is one level and seed. Each game is an array `[trials, 3]` of the win (0 to 1), the
    score and the ticks. It may be the mean of several episodes, so the caller counts those.
    """
    trials = np.vstack([np.empty((0, 3)), *games])
    score, ticks = (sum(it.tolist()) / len(it) if len(it) else None for it in trials.T[1:])
    rate = win_rate([math.fsum(it[:, 0]) for it in games], [len(it) for it in games])
    return Tally(wins, episodes, score, ticks, rate)


def summarise_agent(*games: Sequence[Result]) -> AgentSummary:
    """Summarise an agent's episodes, given as one sequence for each game."""
    played = [result for results in games for result in results]
    trials = [np.array([(it.won, it.score, it.ticks) for it in game], float) for game in games]
    return AgentSummary(
        **msgspec.structs.asdict(tally(trials, sum(it.won for it in played), len(played))),
        **totals((it.illegal_moves for it in played), (it.algorithms for it in played)),
    )


def totals(
    illegal_moves: Iterable[int | None], algorithms: Iterable[Mapping[str, int] | None]
) -> dict[str, Any]:
    """Add up these two fields of `Result` over episodes. A total is None if no episode has it."""
    counts = [int(it) for it in illegal_moves if it is not None]
    moves = sum((Counter(it) for it in algorithms if it), Counter[str]())
    return {"illegal_moves": sum(counts) if counts else None, "algorithms": dict(moves) or None}


def by_cluster(wins: Reals, games: Games) -> tuple[Reals, Reals]:
    """Sum `[agents, trials]` of wins to `[agents, clusters]`, and count each cluster's trials.

    The trials of a game are correlated, so a cluster is a game, or a trial if there is only one.
    """
    clusters = games if games.any() else np.arange(len(games))
    return np.array([np.bincount(clusters, it) for it in wins]), np.bincount(clusters).astype(float)


def retention_of(wins: Reals, games: Games) -> Estimate:
    """Estimate the retention from `[agents, trials]` of wins: learned, true, and perhaps random."""
    (learned, true, *random), counts = by_cluster(wins, games)
    return retention(learned, true, counts, *random)
