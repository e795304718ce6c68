"""Planners on custom states, and with custom heuristics."""

import traceback
from itertools import product

import pytest

import fml
from support.custom_code import Belief, Broken
from support.episodes import places


class Blind(Belief):
    def observe(self):
        return fml.Observation(actions=("1", "2"), score=self.score, done=self.cell == 7)


@pytest.mark.parametrize(
    ("planner", "model"),
    [*product(["mcts", "rhea", "olets", "flatmc"], [Belief, Blind]), ("bestfirst", Belief)],
)
def test_planners_search_a_plain_class(corridor, planner, model):
    assert fml.play(corridor, f"{planner},calls=400", model=model).won


def test_an_exception_keeps_its_traceback_and_the_planner_lives_on(corridor):
    seen, planner = corridor.reset().observe(), fml.MCTS()
    with pytest.raises(LookupError, match="mine") as caught:
        planner.act(Broken(seen))
    assert traceback.extract_tb(caught.tb)[-1].line == 'raise LookupError("mine")'
    planner.reset()
    assert planner.act(Belief(seen)) == "2"


def test_a_heuristic_steers_a_compiled_state():
    state = fml.load_game("crates").reset(0)
    for sign, action in (1, "DOWN"), (-1, "UP"):
        planner = fml.RHEA(
            length=1, rollouts=0, heuristic=lambda it, s=sign: s * places(it, "avatar")[0][1]
        )
        assert planner.act(state) == action
