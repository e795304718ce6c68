"""Each search for the parents in a Bayesian network, alone, on planted structure."""

import numpy as np
import pytest

from fml.models.core.table import Condition, Feature
from fml.models.induction import bayes_net
from fml.models.induction.cases import Cases
from support.tables import columns_read, table_of

SEARCHES = {"hill-climbing": "search_by_climbing", "pc": "search_by_pc"}
RULES = {
    "one parent": ([4], lambda x: x[:, 4]),
    "a conjunction": ([1, 4], lambda x: x[:, 1] & x[:, 4]),
    "a majority": ([0, 4, 7], lambda x: x[:, [0, 4, 7]].sum(axis=1) // 2),
    "four labels": ([2, 4], lambda x: x[:, 2] + 2 * x[:, 4]),
    "no parent": ([], lambda x: x[:, 10]),
}


def planted_table(rule, noise):
    """Of ten inputs, the last is a poor copy of input 4, and so tells nothing beyond that."""
    random = np.random.default_rng(0)
    inputs = random.integers(2, size=(4_000, 11))
    inputs[:, 9] = inputs[:, 4] ^ (random.random(4_000) < 0.2)
    return table_of(inputs[:, :10], rule(inputs) ^ (random.random(4_000) < noise))


@pytest.mark.parametrize("noise", [0, 0.1])
@pytest.mark.parametrize("name", RULES)
@pytest.mark.parametrize("search", SEARCHES)
def test_finds_the_planted_parents_and_no_others(search, name, noise):
    parents, rule = RULES[name]
    cases = Cases.of(planted_table(rule, noise), [Condition(Feature(it)) for it in range(10)])
    assert getattr(bayes_net, SEARCHES[search])(cases) == parents


@pytest.mark.parametrize("search", SEARCHES)
def test_keeps_one_of_two_equal_parents(search):
    inputs = np.random.default_rng(0).integers(2, size=(1_000, 3))[:, [0, 1, 1, 2]]
    cases = Cases.of(table_of(inputs, inputs[:, 1]), [Condition(Feature(it)) for it in range(4)])
    assert getattr(bayes_net, SEARCHES[search])(cases) in ([1], [2])


@pytest.mark.parametrize("noise", [0, 0.1])
@pytest.mark.parametrize("search", SEARCHES)
def test_nothing_makes_up_for_a_search_that_finds_nothing(search, noise, monkeypatch):
    table = planted_table(RULES["a conjunction"][1], noise)
    assert columns_read(bayes_net.learn_network_node(table, search, 16)) == {1, 4}
    monkeypatch.setattr(bayes_net, SEARCHES[search], lambda *_: [])
    assert columns_read(bayes_net.learn_network_node(table, search, 16)) == set()
