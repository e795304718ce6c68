"""The fits of a comparison: their shared transitions, their size and their time."""

import json

import pytest

import fml
from fml.experiments import fitting
from fml.experiments.plan import make_plan
from fml.models.core.table import Condition, Feature, Leaf, Split, size_of
from fml.models.induction.rule_lists import as_tree
from fml.results.store import open_store
from fml.workers.limits import Limits
from fml.workers.pool import ThreadPool
from support.comparisons import query


def fit(game, models, folder):
    plan = make_plan(game, "mcts", models, fits=folder / "fits")
    with open_store(folder / "a.sqlite", create=True) as store, ThreadPool(2) as pool:
        ended = fitting.fit_all(fitting.missing_fits(plan.jobs()), plan, store, pool, Limits())
        assert not any(failure for _, failure in ended)
    return {it.label: it.file for it in plan.game_plans[0].models}


@pytest.mark.parametrize("game", ["keyhunt", "gym:CartPole-v1"])
def test_learners_share_one_dataset_and_get_the_model_of_their_own(game, tmp_path, monkeypatch):
    collected = []

    def collect(game, **options):
        collected.append(options["steps"])
        return fml.collect(game, **options)

    monkeypatch.setattr(fitting, "collect", collect)
    models = [f"{it},steps=100+150,policy=random" for it in ("tree", "knowledge-base")]
    fit(game, models, tmp_path)
    later = "knowledge-base,max_inputs=5,steps=150,policy=random"
    shared = fit(game, [later, *models], tmp_path)[later]
    assert sorted(collected) == [100, 150]
    data = fml.collect(fml.load_game(game), steps=150, policy="random")
    fml.KnowledgeBaseModel(max_inputs=5).fit(data).save(tmp_path / "own.fml")
    assert shared.read_bytes() == (tmp_path / "own.fml").read_bytes()


def test_size_counts_a_list_by_its_premises_and_a_tree_by_its_splits():
    a, b, c, d = (Condition(Feature(it)) for it in range(4))
    coin, sure = ([0, 1], [0.5, 0.5], 2), ([0], [1.0], 1)
    assert size_of([Split(a.feature, 0.5, 1, 2), Leaf(*coin), Leaf(*sure)]) == 1 + 3
    rules = as_tree([Leaf(*coin, [a, b]), Leaf(*sure, [a, c, d]), Leaf(*sure, [])])
    assert size_of(rules) == 5 + 4


@pytest.mark.slow
def test_merged_shards_have_the_calibration_and_size_of_the_whole_and_a_time(command):
    game = "gym:FrozenLake-v1,sensor_noise=0.1,max_episode_steps=9"
    options = {"models": "tree,steps=200", "calls": 10, "episodes": 2, "workers": 1}
    fml.compare(game, "mcts", **options, out="whole.sqlite")
    for part in (1, 2):
        fml.compare(game, "mcts", **options, shard=f"{part}/2", out=f"{part}.sqlite")
    fml.merge_comparisons(["1.sqlite", "2.sqlite"], "all.sqlite")
    whole, merged = (
        json.loads(command("compare", it, "--json").out)["entrants"][0]
        for it in ("whole.sqlite", "all.sqlite")
    )
    model = fml.TreeModel().fit(fml.collect(fml.load_game(game), steps=200))
    assert whole["accuracy"] == merged["accuracy"]
    assert 0 < merged["accuracy"]["brier"] < 2
    assert whole["cost"]["size"] == merged["cost"]["size"] == model.size_
    assert [(merged["cost"]["fit_seconds"],)] == query("1.sqlite", "SELECT fit_seconds FROM costs")
    assert merged["cost"]["fit_seconds"] > 0
    assert f"{merged['accuracy']['brier']:.3f}" in command("compare", "all.sqlite").out
