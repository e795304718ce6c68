from collections import Counter

import pytest

import fml
from fml.agents.registry import make_planner
from fml_search import table_tree
from support.table_world import MOVES, TableWorld


def test_one_step_tries_each_action_once_and_sees_no_further():
    world = TableWorld({(0, "UP"): 5, (0, "DOWN"): 1}, {(0, "UP"): -1, (1, "LEFT"): 1})
    planner = make_planner("onestep")
    action, tried = world.watch(planner)
    assert action == "DOWN"
    assert sorted(tried) == sorted((move,) for move in MOVES)
    assert planner.root_statistics["UP"] == (1, 5 - 1e7)


@pytest.mark.parametrize("name", ["onestep", "flatmc", "randomsearch", "olets"])
def test_ties_fall_at_random(name):
    assert {make_planner(name, seed=seed).act(TableWorld()) for seed in range(30)} == set(MOVES)


@pytest.mark.parametrize(
    ("name", "length", "summary"),
    [("flatmc", 10, lambda values: sum(values) / len(values)), ("randomsearch", 20, max)],
)
def test_flat_monte_carlo_takes_the_mean_and_random_search_the_best(name, length, summary):
    world = TableWorld({(tick, "UP"): tick for tick in range(30)})
    planner = make_planner(name, calls=805)
    action, (*whole, cut) = world.watch(planner)
    assert ({len(plan) for plan in whole}, len(cut)) == ({length}, 5)
    for first, (visits, value) in planner.root_statistics.items():
        plans = [plan for plan in whole if plan[0] == first]
        scores = [sum(tick for tick, it in enumerate(plan) if it == "UP") for plan in plans]
        assert (visits, value) == pytest.approx((len(plans), summary(scores)))
        assert value <= planner.root_statistics[action].value
    assert (set(Counter(plan[0] for plan in whole).values()) == {20}) == (name == "flatmc")


def test_olets_adds_one_node_an_iteration_and_has_no_rollouts():
    _, (*tried, _) = TableWorld().watch(make_planner("olets"))
    assert len(set(tried)) == len(tried)
    assert all(len(plan) == 1 or plan[:-1] in tried[:at] for at, plan in enumerate(tried))


def test_olets_values_a_node_by_its_endings_and_its_best_child():
    outcomes = {(1, move): -1 for move in MOVES} | {(1, "UP"): 1}
    planner = make_planner("olets", calls=301)
    assert planner.act(TableWorld({(0, "LEFT"): 2}, outcomes, {0: ["LEFT"]})) == "LEFT"
    (left,) = (it for it in planner.last_search(2) if it.action == "LEFT")
    values = {it.action: it.value for it in left.children}
    assert values == pytest.approx(dict.fromkeys(MOVES, 2 - 2000 * 3 / 9) | {"UP": 302})
    assert left.value == pytest.approx((2 + 150 * 302) / 151)


@pytest.mark.parametrize("seed", range(5))
def test_olets_avoids_the_cells_it_has_just_been_on(seed):
    world, planner, played = TableWorld(), make_planner("olets", seed=seed), []
    for _ in MOVES:
        played.append(planner.act(world))
        world.step(played[-1])
    assert sorted(played) == sorted(MOVES)


@pytest.mark.parametrize("obey", [True, False])
def test_olets_keeps_its_subtree_as_single_visits_if_its_move_was_played(obey):
    world, planner = TableWorld(), make_planner("olets")
    action = planner.act(world)
    world.step(action if obey else "NIL")
    _, tried = world.watch(planner)
    visits = sum(it.visits for it in planner.root_statistics.values())
    assert visits - 4 * obey in (len(tried) - 1, len(tried))  # the last may have been cut short
    assert len(tried[0]) == 1
    assert (max(map(len, tried[:8])) > 2) == obey


def test_olets_goes_on_when_its_tree_is_full(monkeypatch):
    monkeypatch.setattr(table_tree, "MAX_NODES", 16)
    world, planner = TableWorld({(tick, "UP"): 3 for tick in range(20)}), make_planner("olets")
    for _ in range(10):
        assert (planner.act(world), planner.calls_used) == ("UP", 900)
        world.step("UP")


def test_a_baseline_has_no_options():
    with pytest.raises(fml.InputError, match="flatmc takes only calls, ms or heuristic"):
        make_planner("flatmc,length=3")
