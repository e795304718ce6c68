"""Sensor noise on an environment, and conditions among its keywords."""

import pickle

import numpy as np
import pytest
from gymnasium import spaces

import fml
from support.small_worlds import Corridor, Life, Showing


def shown(game, seed, actions, part="values"):
    state = game.reset(seed=seed)
    seen = [state.observe()]
    for action in actions:
        state.step(action)
        seen.append(state.observe())
    return np.array([getattr(it, part) for it in seen])


def errors(source, level, actions, part="values", seeds=100):
    """Return the noisy observations less the true ones, and the true ones."""
    games = fml.load_game(source, sensor_noise=level), fml.load_game(source)
    noisy, true = (
        np.concatenate([shown(game, seed, actions, part) for seed in range(seeds)])
        for game in games
    )
    return noisy - true, true


def test_a_whole_number_is_misread_at_the_stated_rate_as_any_of_its_categories():
    error, true = errors(Corridor, 0.2, ["1"] * 19)
    assert (error != 0).mean() == pytest.approx(0.2 * 7 / 8, abs=0.025)
    assert set((true + error).ravel()) == set(range(8))


def test_a_cell_is_misread_at_the_stated_rate():
    error, _ = errors(Life, 0.1, ["0"] * 4, "grid", seeds=20)
    assert (error != 0).mean() == pytest.approx(0.1 / 2, abs=0.007)


def test_the_noise_of_a_real_sensor_goes_by_its_deviation_and_keeps_its_bounds():
    class Restless(Showing):
        def step(self, action):
            return self.observation_space.sample(), 0, False, False, {}

    space = spaces.Box(np.float32([0, -100]), np.float32([1, 100]))
    error, true = errors(lambda: Restless(space), 0.1, ["0"] * 19)
    assert error.std(axis=0) / true.std(axis=0) == pytest.approx([0.1, 0.1], rel=0.1)
    assert all(space.contains(np.float32(it)) for it in true + error)


def test_the_seed_decides_the_noise_and_a_reseeded_copy_cannot_foresee_it():
    game, actions = fml.load_game(Corridor, sensor_noise=0.9), ["1"] * 9
    again = pickle.loads(pickle.dumps(game))
    assert np.array_equal(shown(game, 3, actions), shown(again, 3, actions))
    state = game.reset(seed=3)
    states, futures = [state.copy(), state.copy(seed=4), state], []
    for it in states:
        futures.append([it.step(action) or it.observe().values[0] for action in actions])
    assert futures[0] == futures[2] != futures[1]


def test_a_win_is_judged_on_the_true_observation():
    game = fml.load_game(Corridor, sensor_noise=1, win=lambda seen: seen.values[0] == 7)
    for seed in range(5):
        state = game.reset(seed=seed)
        for _ in range(7):
            state.step("2")
        assert state.observe().outcome == "win"


def test_a_text_names_noise_and_conditions_and_noise_makes_another_game():
    text = fml.load_game("gym:CartPole-v1,sensor_noise=0.1,win=return>=5,loss=terminated")
    same, other, plain = (
        fml.load_game("CartPole-v1", win="return>=5", loss="terminated", sensor_noise=it)
        for it in (0.1, 0.2, None)
    )
    assert text.name == "CartPole-v1-sensor_noise-0.1"
    assert [it.digest == text.digest for it in (same, other, plain)] == [True, False, False]


def test_a_loss_that_is_a_number_is_the_environments_own_keyword():
    with pytest.raises(fml.InputError, match="unexpected keyword argument 'loss'"):
        fml.load_game("gym:CartPole-v1,loss=0.1")


@pytest.mark.parametrize(
    ("source", "level", "message"),
    [
        *(("CartPole-v1", it, "from 0 to 1") for it in (-0.1, 2, True, "much", float("nan"))),
        pytest.param("CartPole-v1", 10**400, "from 0 to 1", id="beyond a float"),
        ("CartPole-v1,sensor_noise=0.1", 0.1, "given sensor_noise twice"),
        ("crates", 0.1, "no Gymnasium environment"),
        (lambda: fml.to_gymnasium(fml.load_game("crates"), observation="rgb"), 0.1, "a screen"),
    ],
)
def test_bad_noise_is_refused(source, level, message):
    with pytest.raises(fml.InputError, match=message):
        fml.load_game(source, sensor_noise=level)
