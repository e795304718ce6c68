"""Rules say the conditions on one number as one."""

from math import inf

import numpy as np
import pandas as pd
import pytest

import fml
from fml.models.core.bounds import in_words, tightest
from fml.models.core.table import Condition, Feature


@pytest.mark.parametrize(
    ("ranges", "words"),
    [
        ([(27, inf)], "at least 27"),
        ([(3, 3)], "3"),
        ([(3, 4)], "3 or 4"),
        ([(-3, 5)], "between -3 and 5"),
        ([(-inf, 3), (5, inf)], "not 4"),
        ([(-inf, 3), (5, 8), (10, 20)], "at most 20 but not 4 or 9"),
        ([(1, 5), (9, 9)], "1 to 5 or 9"),
    ],
)
def test_whole_numbers_take_the_shortest_words(ranges, words):
    assert in_words(ranges) == words


def test_only_the_strictest_thresholds_remain():
    low, high, other = (Condition(Feature(raw), it) for raw, it in [(0, 1), (0, 4), (1, 2)])
    assert tightest([low, high, other]) == [high, other]
    assert tightest([~high, ~low, other]) == [~low, other]


@pytest.mark.parametrize(
    ("learner", "rules"),
    [
        (
            fml.TreeModel,
            ["is -4 when the next x is 16 or 24", "is -7 when the next x is at least 27"],
        ),
        (fml.RuleModel, ["is -1 when the next x is 19 or 21"]),
    ],
)
def test_a_rule_names_a_sensor_once(learner, rules):
    random = np.random.default_rng(0)
    x, moves = random.integers(14, 27, 1_000), random.choice([1, 1, -1, -2], 1_000)
    log = pd.DataFrame(
        {"x": x, "action": moves, "next_x": x + moves, "reward": -abs(x + moves - 20)}
    )
    said = learner().fit(fml.load_dataset(log)).explain()
    assert all(f"reward: {it} (" in said for it in rules)
    assert max(it.count("the next x") for it in said.splitlines()) == 1
