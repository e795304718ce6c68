"""The learners on made-up tables."""

import itertools
import os
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fml
from fml.models.core.table import Condition, Feature, Leaf, route
from fml.models.induction import rule_lists
from fml.models.induction.association_rules import mine
from fml.models.induction.cases import Cases
from fml.models.induction.knowledge_base import extract, query, revise
from fml.models.learners.registry import make_learner
from support import paths
from support.tables import columns_read, likeliest, planted, table_of

TESTS = [Condition(Feature(column)) for column in range(5)]
EVERY_INPUT = np.array(list(itertools.product((0, 1), repeat=5)))
FLAG, LEFT, RIGHT, UP, DOWN = TESTS
WON, LOST = 1, 2


def rules_of(tree):
    leaves = [node for node in tree if isinstance(node, Leaf)]
    return [(set(leaf.premise), leaf.labels) for leaf in leaves]


def flag_cases(entries):
    """Ordinary steps in all directions, and a few that enter the flag."""
    steps = [[0, *row] for row in np.eye(4, dtype=int)] * 500
    ends = [[1, *np.eye(4, dtype=int)[way]] for way in entries]
    labels = [0] * len(steps) + [WON if way < 2 else LOST for way in entries]
    return Cases.of(table_of(np.array(steps + ends), np.array(labels)), TESTS)


def test_with_side_entries_alone_the_flag_wins():
    assert rules_of(mine(flag_cases([0, 1, 1]), 3)) == [({FLAG}, [WON]), (set(), [0])]


def test_with_all_entries_each_direction_has_its_rule():
    *rules, default = rules_of(mine(flag_cases([0, 1, 2, 3]), 3))
    assert default == (set(), [0])
    assert len(rules) == 4
    for way, outcome in ((LEFT, WON), (RIGHT, WON), (UP, LOST), (DOWN, LOST)):
        assert ({FLAG, way}, [outcome]) in rules


@pytest.mark.parametrize("learn", [mine, extract])
def test_a_rare_certain_effect_survives_noise_and_redundant_rules_go(learn):
    random = np.random.default_rng(0)
    inputs = random.integers(2, size=(20_000, 5))
    inputs[:, 0] = np.arange(20_000) < 3
    labels = np.where(inputs[:, 0], 2, inputs[:, 1] * (random.random(20_000) < 0.3))
    tree = learn(Cases.of(table_of(inputs, labels), TESTS), 3)
    assert len(rules_of(tree)) == 3
    assert ({TESTS[0]}, [2]) in rules_of(tree)
    chancy = next(it for it in tree if isinstance(it, Leaf) and len(it.labels) == 2)
    assert chancy.probabilities == pytest.approx([0.7, 0.3], abs=0.02)


def test_a_knowledge_base_has_a_default_an_exception_and_an_exception_to_that():
    inputs = EVERY_INPUT.repeat(1 + 9 * (EVERY_INPUT[:, 0] == 0) + 3 * (1 - EVERY_INPUT[:, 1]), 0)
    labels = np.where(inputs[:, 0], 1 + inputs[:, 1], 0)
    rules = rules_of(extract(Cases.of(table_of(inputs, labels), TESTS), 3))
    assert [len(premise) for premise, _ in rules] == [2, 1, 0]


@pytest.mark.parametrize("learner", ["rules", "knowledge-base"])
def test_mining_that_would_blow_up_names_the_setting(learner):
    inputs = np.vstack([np.eye(20, dtype=int), np.zeros((1, 20), int)]).repeat(30, axis=0)
    table = table_of(inputs, inputs @ np.arange(1, 21))
    with pytest.raises(fml.InputError, match="lower max_conditions or max_inputs"):
        make_learner(f"{learner},max_conditions=8").learn(table)


LABELS = st.lists(st.integers(0, 2), min_size=32, max_size=32).map(np.array)


@given(LABELS)
def test_a_knowledge_base_recalls_any_table_without_noise(labels):
    table = table_of(EVERY_INPUT, labels)
    assert (likeliest(extract(Cases.of(table, TESTS), 2), table) == labels).all()


@given(LABELS, st.lists(st.tuples(st.integers(0, 31), st.integers(0, 3)), max_size=6))
def test_revising_one_input_changes_no_other(labels, revisions):
    table = table_of(EVERY_INPUT, labels)
    rules = [it for it in extract(Cases.of(table, TESTS), 2) if isinstance(it, Leaf)]
    expected = labels.copy()
    for row, label in revisions:
        case = [test if met else ~test for test, met in zip(TESTS, EVERY_INPUT[row], strict=True)]
        rules, expected[row] = revise(rules, case, label), label
        assert (likeliest(rule_lists.as_tree(rules), table) == expected).all()


PREMISES = st.dictionaries(st.sampled_from(TESTS), st.booleans(), min_size=1)


@pytest.mark.parametrize("room", [0, 2, 1_000])
@given(premises=st.lists(PREMISES, max_size=8))
def test_a_list_and_its_tree_predict_alike(room, premises):
    stated = [[test if met else ~test for test, met in it.items()] for it in premises]
    rules = [Leaf([number], [1.0], 1, it) for number, it in enumerate([*stated, []])]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(rule_lists, "_MOST_SHARED_SPLITS", room)
        tree = rule_lists.as_tree(rules)
    table = table_of(EVERY_INPUT, np.zeros(32, int))
    for row, leaf in zip(EVERY_INPUT, route(tree, table.holds, 32), strict=True):
        case = [test if met else ~test for test, met in zip(TESTS, row, strict=True)]
        assert tree[leaf] is query(rules, case)


@pytest.mark.parametrize("learner", ["bayes", "bayes,search=pc", "tree,inputs=dependencies"])
def test_recovers_an_xor_pair_and_a_rare_certain_effect(learner):
    table = planted()
    tree = make_learner(learner).learn(table)
    assert columns_read(tree) == {0, 1, 2, 3}
    assert (likeliest(tree, table)[table.labels == 2] == 2).all()
    assert (likeliest(tree, table) == table.labels).mean() > 0.96


def test_a_network_backs_off_where_a_combination_was_never_seen():
    inputs = np.array([[0, 0], [0, 1], [1, 0]]).repeat([100, 20, 100], axis=0)
    tree = fml.BayesNetModel().learn(table_of(inputs, inputs @ [1, 2]))
    assert likeliest(tree, table_of(np.array([[1, 1]]), np.zeros(1, int))).tolist() == [1]


@pytest.mark.slow
def test_no_learner_depends_on_the_hash_seed():
    script = """
import numpy as np
from fml.models.learners.registry import make_learner
from support.tables import table_of
inputs = np.random.default_rng(0).integers(2, size=(500, 6))
inputs = np.vstack([inputs, inputs[:, ::-1]])  # symmetric, so that scores tie
table = table_of(inputs, inputs.sum(axis=1) // 2)
for name in ("rules", "knowledge-base", "bayes", "bayes,search=pc"):
    print(make_learner(name).learn(table))
"""
    folders = os.pathsep.join([str(paths.TESTS), os.environ.get("PYTHONPATH", "")])
    outputs = {
        subprocess.check_output(
            [sys.executable, "-c", script],
            env=os.environ | {"PYTHONHASHSEED": seed, "PYTHONPATH": folders},
        )
        for seed in "12"
    }
    assert len(outputs) == 1
