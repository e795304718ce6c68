"""The search for trees, and for labels that the data leaves open, on planted tables."""

from dataclasses import replace

import numpy as np
import pytest

from fml.models.core.table import leaves_of, route
from fml.models.induction.partial_labels import PartialLabels
from fml.models.induction.tree_search import TreeSearch
from support.tables import columns_read, likeliest, table_of

ROWS = 2_001  # the last word of a set of rows is not full


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def priced(values, labels, bits=6.0):
    penalties = np.broadcast_to(bits, values.shape[1]).tolist()
    return replace(table_of(values, labels), mdl_penalties=penalties, groups=[])


def grown(table, allowed=None):
    return TreeSearch(table).grow(table.labels, allowed)[0]


def test_a_rule_is_found_among_many_irrelevant_features_and_noise(rng):
    values = rng.integers(2, size=(ROWS, 300))
    values[:, 7] = rng.integers(-20, 100, size=ROWS)
    rule = np.where(values[:, 7] >= 0, 3 * (values[:, 200] & values[:, 299]), 8)
    table = priced(values, np.where(rng.random(ROWS) < 0.03, 5, rule), 10.0)
    tree, leaves = TreeSearch(table).grow(table.labels)
    assert (columns_read(tree), len(leaves_of(tree))) == ({7, 200, 299}, 4)
    assert (likeliest(tree, table) == rule).all()
    assert (leaves == route(tree, table.holds, ROWS)).all()


def test_chance_gets_one_leaf_which_counts_the_real_cases(rng):
    labels = rng.integers(2, size=ROWS)
    table = priced(rng.integers(2, size=(ROWS, 50)), labels)
    (leaf,) = grown(replace(table, cases=np.where(labels, 1.0, 9.0)))
    assert (leaf.labels, leaf.cases) == ([0, 1], 9 * ROWS - 8 * labels.sum())
    assert leaf.probabilities[1] == pytest.approx(labels.sum() / leaf.cases)


@pytest.mark.parametrize("cheap", [0, 1])
def test_of_two_features_that_fit_the_cheaper_is_read(rng, cheap):
    labels = rng.integers(2, size=ROWS)
    table = priced(np.c_[labels, 1 - labels], labels, np.where(np.arange(2) == cheap, 2.0, 3.0))
    assert columns_read(grown(table)) == {cheap}


def test_a_feature_that_is_not_allowed_is_not_read(rng):
    labels = rng.integers(2, size=ROWS)
    table = priced(np.c_[labels, labels ^ (rng.random(ROWS) < 0.1)], labels)
    assert columns_read(grown(table)) == {0}
    assert columns_read(grown(table, np.array([False, True]))) == {1}


def test_looking_ahead_prefers_two_causes_to_a_feature_that_nearly_fits(rng):
    values = rng.integers(2, size=(ROWS, 3))
    labels = values[:, 0] & values[:, 1]
    values[:, 2] = labels ^ (rng.random(ROWS) < 0.05)  # what a greedy tree begins with
    tree = grown(priced(values, labels))
    assert (columns_read(tree), len(leaves_of(tree))) == ({0, 1}, 3)


@pytest.mark.parametrize(("rare", "threshold"), [(11, 10.5), (-11, -10.5)])
def test_an_exception_claims_no_values_that_were_not_seen(rng, rare, threshold):
    values = rng.integers(-3, 4, size=(ROWS, 1))
    values[:4] = rare
    assert grown(priced(values, (values[:, 0] == rare) * 1))[0].threshold == threshold


def test_a_table_without_features_gets_a_leaf():
    (leaf,) = grown(priced(np.zeros((3, 0)), np.array([4, 2, 4])))
    assert leaf.labels == [4, 2]


def resolved(values, likelihoods, rounds):
    partial = PartialLabels(likelihoods, np.ones(len(values)), [0.0] * likelihoods.shape[1])
    first = partial.first_guess(np.zeros(len(values), int))
    return partial.refine(TreeSearch(priced(values, first)), first, rounds)


def test_labels_that_the_data_decides_are_kept(rng):
    labels = rng.integers(3, size=ROWS)
    partial = PartialLabels(np.eye(3)[labels], np.ones(ROWS), [0.0] * 3)
    assert not partial.ambiguous
    assert (partial.first_guess(np.zeros(ROWS, int)) == labels).all()


def test_a_move_into_a_wall_is_taken_for_an_attempt_if_a_key_was_pressed(rng):
    pressed, wall = rng.random((2, ROWS)) < [[0.6], [0.3]]
    likelihoods = np.c_[~pressed | wall, pressed | wall] * 1.0  # of staying, and of trying
    blind = np.array([True, False])
    assert (resolved(np.c_[pressed, wall], likelihoods, [blind, blind, None]) == pressed).all()


def test_one_label_that_explains_all_beats_four_that_explain_a_part_each(rng):
    """A step in a random direction, against a step in each."""
    likelihoods = np.c_[np.eye(4)[rng.integers(4, size=ROWS)], np.full(ROWS, 0.25)]
    assert set(resolved(rng.integers(2, size=(ROWS, 5)), likelihoods, [None])) == {4}


def test_hidden_labels_are_drawn_in_the_shares_of_those_that_show(rng):
    labels, hidden = (rng.random(ROWS) < 0.7) * 1, rng.random(ROWS) < 0.5
    likelihoods = np.where(hidden[:, None], 1.0, np.eye(2)[labels])
    values = rng.integers(2, size=(ROWS, 5))
    found = resolved(values, likelihoods, [None])
    assert (found[~hidden] == labels[~hidden]).all()
    assert found[hidden].mean() == pytest.approx(0.7, abs=0.05)
    assert (found == resolved(values, likelihoods, [None])).all()


def test_a_rare_exception_is_put_down_to_a_test_that_the_tree_has_already(rng):
    """Feature 1 is costly, and 2 is cheaper but fits the two exceptions only by coincidence."""
    values = np.column_stack(
        (np.arange(ROWS) < 100, rng.random(ROWS) < 0.2, rng.random(ROWS) < 0.5)
    )
    values[:100, 1:] = (np.arange(100) < 2)[:, None]
    labels = np.where(values[:, 0], 2 + values[:, 1], values[:, 1])
    assert columns_read(grown(priced(values.astype(int), labels, [30.0, 30.0, 8.0]))) == {0, 1}


@pytest.mark.parametrize(("bits", "read"), [(6.0, {0}), (15.0, set())])
def test_one_case_pays_for_a_simple_test_but_not_for_a_far_fetched_one(bits, read):
    values = (np.arange(ROWS) == 0).astype(int)[:, None]
    assert columns_read(grown(priced(values, values[:, 0], bits))) == read
