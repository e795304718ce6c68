"""The ranking by return, for a game in which no episode was won."""

import math
from collections.abc import Mapping
from itertools import combinations
from typing import Any

import msgspec
import numpy as np

from fml.common.intervals import Estimate, Reals, mean_gain, mean_of, p_of_gain, return_retention
from fml.results.significance import MOST_LISTED

Scores = Mapping[Any, float]
"""One agent's returns in one game, by level and seed."""


class MeanReturn(msgspec.Struct):
    name: str
    mean_return: Estimate
    retention_over_random: Estimate | None  # if it is learned, and true and random play are there


class ReturnDifference(msgspec.Struct):
    """The first's return less the second's, over the trials that both finished."""

    first: str  # the higher in the ranking
    second: str
    difference: Estimate
    p: float  # two-sided, and below 0.05 just if the interval leaves out 0


class Returns(msgspec.Struct):
    ranking: list[MeanReturn]  # the highest first
    differences: list[ReturnDifference]


def rank_by_return(
    scores: Mapping[str, Scores], baselines: Mapping[str, tuple[str, str]]
) -> Returns | None:
    """Rank the agents of one game. Return None if a return is infinite, or there is none.

    `baselines` names, for each learned agent, the one on the true game and the random one.
    """
    seen = [score for it in scores.values() for score in it.values()]
    if not (seen and all(map(math.isfinite, seen))):
        return None
    extremes = min(seen), max(seen)

    def paired(*names: str) -> Reals:
        trials = [it for it in scores[names[0]] if all(it in scores[name] for name in names)]
        return np.array([[scores[name][it] for it in trials] for name in names], float)

    def retention(name: str) -> Estimate | None:
        if name not in baselines or not scores.keys() >= set(baselines[name]):
            return None
        return return_retention(*paired(name, *baselines[name]))

    ranking = [
        MeanReturn(name, mean_of([*it.values()], extremes), retention(name))
        for name, it in scores.items()
    ]
    ranking.sort(key=lambda it: -(it.mean_return.value or 0))
    names, differences = [it.name for it in ranking], []
    for first, second in combinations(names, 2):
        if len(names) > MOST_LISTED and first != names[0]:
            break
        if len(gains := np.subtract(*paired(first, second))):
            differences.append(ReturnDifference(first, second, mean_gain(gains), p_of_gain(gains)))
    return Returns(ranking, differences)
