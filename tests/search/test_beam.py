"""The beam search, on a learned model of a game with sticky actions."""

from functools import cache, partial

import numpy as np
import pytest

import fml
from support.arcade import Catch


@cache
def sticky():
    game = fml.load_game(partial(Catch, sticky=0.25), max_ticks=120)
    return game, fml.TreeModel(sensors="objects").fit(
        fml.collect(game, steps=3_000, policy="random")
    )


def test_it_moves_early_enough_to_try_again():
    game, model = sticky()
    seed = next(it for it in range(99) if game.reset(0, it).observe().grid[0, 5])
    planner = fml.MCTS(calls=900)
    assert planner.act(model.start(game.reset(0, seed).observe())) == "0"
    values = {action: value for action, (_, value) in planner.root_statistics.items()}
    assert values["0"] > values["1"] > values["2"]
    assert np.mean([fml.play(game, "mcts", model=model, seed=it).score for it in range(5)]) > 9


@pytest.mark.parametrize("calls", [1, 2, 3, 7, 50, 5_000])
def test_it_keeps_to_any_budget_and_repeats_itself(calls):
    game, model = sticky()
    state, planners = model.start(game.reset().observe()), [fml.MCTS(calls=calls) for _ in "ab"]
    assert planners[0].act(state) == planners[1].act(state) in state.observe().actions
    assert planners[0].root_statistics == planners[1].root_statistics
    assert (planners[0].algorithm, 0 < planners[0].calls_used <= calls) == ("beam search", True)


def test_it_works_with_a_time_and_can_be_switched_off():
    game, model = sticky()
    state = model.start(game.reset().observe())
    for planner, name in (fml.MCTS(ms=2), "beam"), (fml.MCTS(value_search=False), "tree"):
        assert planner.act(state) in state.observe().actions
        assert planner.algorithm == f"{name} search"
