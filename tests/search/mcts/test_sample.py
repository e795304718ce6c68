"""The `sample` preset searches as GVGAI's sample agent does."""

import pytest

import fml
from support.place_world import PlaceWorld, Way
from support.searches import tree_size
from support.table_world import MOVES, TableWorld


def test_an_iteration_ends_ten_steps_from_the_root_and_adds_one_node():
    world, planner = TableWorld(), fml.MCTS(preset="sample")
    for _ in range(2):
        action, tried = world.watch(planner)
        assert [len(plan) for plan in tried] == [10] * 90
        assert {plan[0] for plan in tried[:4]} == set(MOVES)
        assert tree_size(planner.last_search(10)) == 90
        world.step(action)


def test_the_most_visited_action_is_played_even_if_another_has_a_better_mean():
    world = PlaceWorld({("start", move): [Way(), Way(reward=1)] for move in MOVES})
    overruled = 0
    for seed in range(100):
        planner = fml.MCTS(preset="sample", seed=seed)
        action = planner.act(world)
        visits, values = zip(*planner.root_statistics.values(), strict=True)
        assert planner.root_statistics[action].visits == max(visits)
        overruled += planner.root_statistics[action].value < max(values)
    assert overruled


@pytest.mark.parametrize("seed", range(5))
def test_the_best_mean_decides_between_equal_visits(seed):
    planner = fml.MCTS(preset="sample", calls=40, seed=seed)
    assert planner.act(TableWorld({(0, "DOWN"): 1})) == "DOWN"
