import numba
import numpy as np
import pytest

import fml
from fml_engine.contract.compiled.header import header_of
from fml_search import mcts

WALLS = "avatar wall > stepBack"


@pytest.fixture
def corridor(write_game):
    """A coin lies to the left. To the right, the exit; below, a pit with a richer coin in it."""
    return write_game(
        "coin > Immovable; exit > Door; pit > Immovable",
        f"{WALLS}; coin avatar > killSprite scoreChange=9;"
        "exit avatar > killSprite; avatar pit > killSprite",
        "c > coin; x > exit; p > pit coin coin",
        ["wwwwww/wcA xw/wwpwww", "wwwwww/wcAwxw/wwpwww"],
        "SpriteCounter stype=exit win=True; SpriteCounter stype=avatar win=False",
    )


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("learned", [False, True])
def test_heads_for_a_win_and_takes_score_that_does_not_kill(corridor, seed, learned):
    model = fml.TreeModel().fit(fml.collect(corridor, steps=600)) if learned else None
    assert fml.play(corridor, fml.MCTS(seed=seed), model=model).won
    state = corridor.reset(1)
    state = model.start(state.observe()) if learned else state
    assert fml.MCTS(calls=3000, seed=seed).act(state) != "DOWN"


@pytest.mark.parametrize("calls", [1, 7, 900, 12_345])
def test_every_move_uses_exactly_its_calls_and_leaves_the_state(fitted, calls):
    game, model = fitted("gallery")
    for state in (game.reset(3), model.start(game.reset(3).observe())):
        planner = fml.MCTS(calls=calls)
        for _ in range(3):
            before = state.buffer[: state.header.used].copy()
            action = planner.act(state)
            assert action in state.observe().actions
            assert planner.calls_used == calls
            assert (state.buffer[: state.header.used] == before).all()
            state.step(action)


def test_plans_through_any_step_function_and_counts_its_calls(fitted):
    state = fitted("gallery")[0].reset(3)

    @numba.njit
    def counting(context, buffer, action):
        context[-8:].view(np.int64)[0] += 1
        header_of(buffer).score += action

    state.interface = state.interface._replace(step=counting)
    state.context = np.append(state.context, np.zeros(8, np.uint8))
    assert fml.MCTS(calls=555).act(state) == "USE"
    assert state.context[-8:].view(np.int64)[0] == 555


def test_a_time_budget_searches_and_stops(fitted):
    state = fitted("gallery")[0].reset(3)
    for ms in (1e-6, 5):
        planner = fml.MCTS(ms=ms)
        assert planner.act(state) in state.observe().actions
        assert planner.calls_used >= 1


def test_the_search_goes_on_when_its_tree_is_full(corridor, monkeypatch):
    monkeypatch.setattr(mcts, "MAX_NODES", 60)
    planner = fml.MCTS(calls=3000)
    assert planner.act(corridor.reset()) == "RIGHT"
    assert planner.calls_used == 3000


def test_the_choice_does_not_depend_on_the_real_games_coming_draws(fitted):
    game, _ = fitted("gallery")
    state = game.reset(3)
    for seed in range(8):
        choices = {fml.MCTS(calls=300, seed=seed).act(state.copy(seed=it)) for it in range(8)}
        assert len(choices) == 1
        state.step("NIL")


def test_the_seed_decides_an_episode_and_play_resets_the_planner(fitted):
    game, model = fitted("gallery")
    planner = fml.MCTS(calls=100, seed=1)
    first = fml.play(game, planner, model=model, level=3, seed=2)
    assert fml.play(game, planner, model=model, level=3, seed=2) == first
    assert fml.play(game, fml.MCTS(calls=100, seed=2), model=model, level=3, seed=2) != first
    state = game.reset(3, 2)
    for action in first.actions:
        state.step(action)
    seen = state.observe()
    assert (seen.score, seen.tick, seen.outcome == "win") == (first.score, first.ticks, first.won)


def test_an_agent_on_a_model_is_never_shown_the_true_game(fitted):
    game, model = fitted("keyhunt")
    kinds = set()

    class Spy(fml.MCTS):
        def act(self, state):
            kinds.add(type(state))
            return super().act(state)

    fml.play(game, Spy(calls=10), model=model)
    assert kinds == {type(model.start(game.reset().observe()))}


def test_an_avatar_without_actions_plays_nil(write_game):
    game = write_game("avatar > NullAvatar", WALLS, "x > wall", ["wAw"])
    assert set(fml.play(game, fml.MCTS(calls=20)).actions) == {"NIL"}
    assert set(fml.play(game, "random").actions) == {"NIL"}


@pytest.mark.parametrize(
    "budget", [{"calls": 0}, {"calls": 1.5}, {"ms": 0}, {"ms": float("nan")}, {"calls": 9, "ms": 9}]
)
def test_a_bad_budget_is_refused(budget):
    with pytest.raises(fml.InputError, match=r"calls|ms"):
        fml.MCTS(**budget)
