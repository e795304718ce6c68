"""No decision tree is grown while rules, knowledge bases and networks are fitted."""

import functools

import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeClassifier

import fml
from fml.models.induction import feature_selection, tree_search
from support.models import MODEL_CLASSES


class TreeGrownError(Exception):
    pass


def wide_log():
    """Sensor 0 rises if sensor 15 is high and the action is 1."""
    rng = np.random.default_rng(0)
    states, actions = rng.integers(4, size=(400, 20)), rng.integers(2, size=400)
    nexts = states.copy()
    nexts[:, 0] += (states[:, 15] > 1) & (actions == 1)
    log = pd.DataFrame({"s": list(states), "a": actions, "r": 0.0, "sp": list(nexts)})
    return fml.load_dataset(log)


def collected(name, steps=400):
    return fml.collect(fml.load_game(name), steps=steps, policy="random")


CASES = {
    "objects": (lambda: collected("keyhunt"), "staged"),
    "objects with history": (lambda: collected("keyhunt"), "history"),
    "cells": (lambda: collected("crates", 200), "local"),
    "tracked objects or cells": (lambda: collected("MiniGrid-Empty-5x5-v0"), "staged"),
    "real values": (lambda: collected("CartPole-v1"), "staged"),
    "values with history": (lambda: collected("FrozenLake-v1"), "history"),
    "a wide log": (wide_log, "staged"),
    "GDL": (lambda: collected("lanterns", 100), "staged"),
}


@functools.cache
def data_of(case):
    return CASES[case][0]()


@pytest.fixture
def forbid_trees(monkeypatch):
    def refuse(*_, **__):
        raise TreeGrownError

    def forbid():
        monkeypatch.setattr(tree_search, "grow_greedily", refuse)
        monkeypatch.setattr(feature_selection, "grow_greedy_tree", refuse)
        monkeypatch.setattr(DecisionTreeClassifier, "fit", refuse)

    return forbid


@pytest.mark.parametrize("case", CASES)
def test_only_the_tree_learner_grows_trees(case, forbid_trees):
    data, sensors = data_of(case), CASES[case][1]
    forbid_trees()
    with pytest.raises(TreeGrownError):
        fml.TreeModel(sensors=sensors).fit(data)
    for learner in MODEL_CLASSES[1:]:
        assert " when " in learner(sensors=sensors).fit(data).explain()


@pytest.mark.parametrize("case", ["objects", "a wide log"])
def test_tables_updates_and_repairs_grow_none(case, forbid_trees):
    data = data_of(case)
    forbid_trees()
    model = fml.KnowledgeBaseModel().fit(data).update(data)
    assert model.tables()
    repairer = model.repairer(data.kind)
    repairer.fit(data)
    assert repairer.repair(data + data)


@pytest.mark.parametrize("learner", MODEL_CLASSES[1:])
def test_screening_without_a_tree_keeps_the_cause_and_little_else(learner):
    model = learner().fit(data_of("a wide log"))
    state = np.full(20, 1)
    assert model.start({"s": state}).predict("1").values[0] == 1
    state[15] = 2
    assert model.start({"s": state}).predict("1").values[0] == 2
    assert len(model.dynamics_.schema.targets[0].features) < 20
