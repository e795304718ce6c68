"""Each learner chooses its own tests. Planted tables show where it does well, and where not."""

import functools
from dataclasses import replace

import numpy as np
import pytest

from fml.models.core.table import leaves_of, route
from fml.models.induction import cart, feature_selection, tree_search
from fml.models.induction.candidates import Candidates
from fml.models.learners.registry import make_learner
from support.tables import columns_read, likeliest, table_of

LEARNERS = ["rules", "knowledge-base", "bayes", "bayes,search=pc"]


def single_tests(values, labels):
    """Return a table like one of objects: it has no groups, and naming a feature takes bits."""
    width = values.shape[1]
    penalties = [float(np.log2(width))] * width
    return replace(table_of(values, labels.astype(int)), groups=[], mdl_penalties=penalties)


def coins(rows, width, seed=0):
    return np.random.default_rng(seed).integers(2, size=(rows, width))


def chance(probabilities):
    return np.random.default_rng(99).random(len(probabilities)) < probabilities


def predicted(tree, values):
    """Return each row's probability of label 1."""
    table = single_tests(values, np.zeros(len(values)))
    leaves = (tree[it] for it in route(tree, table.holds, len(values)))
    return np.array(
        [dict(zip(it.labels, it.probabilities, strict=True)).get(1, 0) for it in leaves]
    )


def noisy_or(values):
    return 1 - 0.98 * np.prod(1 - values[:, :4] * [0.3, 0.4, 0.5, 0.6], axis=1)


RULES = {  # the cases, the inputs, and the probability of label 1
    "xor": (2_000, 100, lambda x: x[:, 40] ^ x[:, 70]),
    "parity": (2_000, 100, lambda x: x[:, 40] ^ x[:, 70] ^ x[:, 90]),
    "noisy-or": (4_000, 30, noisy_or),
    "alternatives": (1_500, 30, lambda x: x[:, :18].reshape(-1, 6, 3).all(axis=2).any(axis=1)),
    "majority": (4_000, 30, lambda x: x[:, :7].sum(axis=1) > 3),
    "nested": (1_000, 30, lambda x: x[:, 0] & ~(x[:, 1] & ~(x[:, 2] & ~x[:, 3]))),
    "needle": (2_000, 1_000, lambda x: 0.05 + 0.9 * (x[:, 5] & x[:, 500] & ~x[:, 900])),
    "noise": (2_000, 1_000, lambda x: np.full(len(x), 0.3)),
}


@functools.cache
def learned(learner, name):
    rows, width, rule = RULES[name]
    values = coins(rows, width)
    return make_learner(learner).learn(single_tests(values, chance(rule(values))))


def error(learner, name):
    """Return the mean error of the predicted probability, on new inputs."""
    _, width, rule = RULES[name]
    values = coins(2_000, width, seed=7)
    return abs(predicted(learned(learner, name), values) - rule(values)).mean()


def test_only_the_network_finds_an_xor_among_many_inputs_and_none_a_parity_of_three():
    for learner in LEARNERS:
        found = {40, 70} if learner.startswith("bayes") else set()
        assert columns_read(learned(learner, "xor")) == found
        assert columns_read(learned(learner, "parity")) == set()
    assert error("bayes", "xor") == error("bayes,search=pc", "xor") == 0


def test_the_network_has_the_best_probabilities_for_a_noisy_or():
    for learner in LEARNERS:
        assert columns_read(learned(learner, "noisy-or")) == {0, 1, 2, 3}
    lists = min(error("rules", "noisy-or"), error("knowledge-base", "noisy-or"))
    assert max(error("bayes", "noisy-or"), error("bayes,search=pc", "noisy-or")) < 0.03 < lists


def test_only_the_rules_find_six_alternative_causes_which_a_tree_does_not():
    assert error("rules", "alternatives") == 0
    assert min(error(it, "alternatives") for it in ("tree", "knowledge-base", "bayes")) > 0.1


def test_a_majority_is_beyond_short_rules_and_shortest_as_exceptions():
    assert error("knowledge-base", "majority") == error("bayes", "majority") == 0
    assert error("rules", "majority") > 0.05
    base, network = (len(leaves_of(learned(it, "majority"))) for it in ("knowledge-base", "bayes"))
    assert 2 * base < network


@pytest.mark.parametrize("learner", LEARNERS)
def test_finds_exceptions_to_exceptions(learner):
    assert error(learner, "nested") == 0


@pytest.mark.parametrize("learner", LEARNERS)
def test_reads_none_of_a_thousand_irrelevant_inputs(learner):
    assert columns_read(learned(learner, "needle")) == {5, 500, 900}
    assert error(learner, "needle") < 0.02
    assert columns_read(learned(learner, "noise")) == set()


@pytest.mark.parametrize("learner", LEARNERS)
def test_finds_a_certain_effect_of_five_cases_beside_noise(learner):
    values = coins(5_000, 30)
    values[:, 2], values[:40, 3] = np.arange(5_000) < 40, np.arange(40) < 5
    rare = (values[:, 2] & values[:, 3]) == 1
    table = single_tests(values, np.where(rare, 2, chance(0.3 * values[:, 0])))
    tree = make_learner(learner).learn(table)
    assert columns_read(tree) == {0, 2, 3}
    assert np.array_equal(likeliest(tree, table) == 2, rare)


@pytest.mark.parametrize("learner", LEARNERS)
@pytest.mark.parametrize("has_clock", [True, False])
def test_a_drifting_rule_is_followed_by_a_clock_and_else_taken_for_chance(learner, has_clock):
    """PC drops even the clock, since that tells nothing on its own."""
    values, ticks = coins(2_000, 20), np.arange(2_000)
    labels = np.where(ticks < 1_200, values[:, 0], values[:, 1])
    values[:, 19] = ticks * has_clock
    tree = make_learner(learner).learn(single_tests(values, labels))
    late = np.zeros((1, 20), int)
    late[0, [1, 19]] = 1, 3_000
    expected = 1 if has_clock and learner != "bayes,search=pc" else 0.4
    assert predicted(tree, late) == pytest.approx(expected, abs=0.06)


@pytest.mark.parametrize("learner", LEARNERS)
@pytest.mark.parametrize("make", [table_of, single_tests])
def test_no_tree_is_grown(learner, make, monkeypatch):
    monkeypatch.delattr(tree_search, "grow_greedily")
    monkeypatch.delattr(feature_selection, "grow_greedy_tree")
    monkeypatch.delattr(cart, "DecisionTreeClassifier")
    values = coins(500, 8)
    table = make(values, values[:, 1] & values[:, 4])
    assert columns_read(make_learner(learner).learn(table)) == {1, 4}
    with pytest.raises(NameError):
        make_learner("tree").learn(table)


@pytest.mark.parametrize("learner", LEARNERS)
def test_a_single_case_is_a_rule_where_a_table_with_groups_has_no_noise(learner):
    values = coins(1_000, 12)
    values[:, 0], values[:8, 1] = np.arange(1_000) < 8, np.arange(8) < 1
    table = table_of(values, values[:, 0] & values[:, 1])
    assert np.array_equal(likeliest(make_learner(learner).learn(table), table), table.labels)


@pytest.mark.parametrize("seed", range(5))
def test_the_counts_under_all_tests_are_those_of_the_weighted_cases(seed):
    random = np.random.default_rng(seed)
    table = table_of(random.integers(9, size=(300, 6)), random.integers(3, size=300))
    candidates = Candidates(replace(table, weights=random.integers(1, 300, 300).astype(float)))
    rows = random.random(300) < 0.5
    expected = [candidates.totals(rows & candidates.holds(it)) for it in range(6 * 8)]
    assert np.array_equal(candidates.counts(rows).T, expected)
