"""The summary of one agent's episodes, which `run`, `play` and `compare` all report."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

import msgspec
import numpy as np

from fml.agents.result import Result
from fml.common.intervals import Estimate, Reals, win_rate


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
        illegal_moves=total_illegal_moves(it.illegal_moves for it in played),
        algorithms=total_algorithms(it.algorithms for it in played),
    )


def total_illegal_moves(counts: Iterable[int | None]) -> int | None:
    """Add up the episodes' counts. Return None if no episode has one."""
    known = [int(it) for it in counts if it is not None]
    return sum(known) if known else None


def total_algorithms(moves: Iterable[Mapping[str, int] | None]) -> dict[str, int] | None:
    """Add up the episodes' moves by search algorithm. Return None if no episode has any."""
    return dict(sum((Counter(it) for it in moves if it), Counter[str]())) or None
