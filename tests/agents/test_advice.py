"""The values behind a recommended action."""

import fml
from fml.agents.advice import advise


def test_an_action_that_can_be_made_up_for_is_valued_almost_as_the_best():
    game = fml.load_game("gym:Pendulum-v1,action_choices=3")
    model = fml.TreeModel().fit(fml.collect(game, steps=4_000, policy="random"))
    upright = {"s0": 0.9917, "s1": 0.1286, "s2": 0.4368}
    advice = advise(model, upright, "mcts", calls=100_000, ms=None, seed=0, exploring=False)
    values = advice.action_values
    assert values[advice.action] == max(values.values())
    assert min(values.values()) > -20  # a fall costs hundreds


def test_a_state_that_offers_one_action_offers_all_again_after_it():
    game = fml.load_game("CartPole-v1")
    model = fml.TreeModel().fit(fml.collect(game, steps=500, policy="random"))
    for exploring in (False, True):
        state = (
            model.start(game.reset().observe(), exploring=exploring)
            .offering_only("1")
            .for_planning()
        )
        assert state.legal_actions == ("1",)
        state.step("1")
        assert sorted(state.legal_actions) == ["0", "1"]
