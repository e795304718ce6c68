"""Logs whose only flag, `done`, marks terminations, time limits or both."""

import gymnasium
import numpy as np
import pandas as pd
import pytest

import fml
from support.small_worlds import TAXI

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def play(name, limit, episodes=60):
    """Return random play, with the truth in `terminated`."""
    env, rows = gymnasium.make(name, max_episode_steps=limit), []
    env.action_space.seed(0)
    for episode in range(episodes):
        seen, done = env.reset(seed=episode)[0], False
        while not done:
            after, reward, ended, cut, _ = env.step(action := env.action_space.sample())
            done, now, later = ended or cut, np.ravel(seen).tolist(), np.ravel(after).tolist()
            rows.append((now, action, reward, later, done, ended))
            seen = after
    return pd.DataFrame(rows, columns=["obs", "action", "reward", "next_obs", "done", "terminated"])


def walk(moves, length, goal=np.inf, noise=0, hazard=0.0, starts=(0,)):
    """Return walks that add a move to x, beside some sensors of noise."""
    random, rows = np.random.default_rng(0), []
    for episode in range(50):
        x = random.choice(starts)
        for step in range(length):
            move = random.choice(moves)
            ended = x + move >= goal or random.random() < hazard
            row = {"episode": episode, "x": x, "action": move, "terminated": ended}
            row |= {f"noise_{it}": random.normal() for it in range(noise)}
            rows.append(row | {"done": ended or step == length - 1})
            x += move
            if ended:
                break
    return pd.DataFrame(rows)


def endings(log, **columns):
    data = fml.load_dataset(log.drop(columns="terminated"), columns=columns)
    return data.to_frame().terminated.tolist()


@pytest.mark.parametrize(
    ("name", "limit"),
    [("MountainCar-v0", 20), (TAXI, 20), ("CartPole-v1", 20), ("FrozenLake-v1", 6)],
)
def test_only_true_terminations_remain(name, limit):
    log = play(name, limit)
    assert log.done.sum() > log.terminated.sum()
    assert endings(log) == log.terminated.tolist()


@pytest.mark.parametrize("name", ["CartPole-v1", "FrozenLake-v1", "Blackjack-v1"])
def test_the_longest_episodes_of_a_log_without_a_limit_do_end(name):
    log = play(name, 500)
    assert endings(log) == endings(log.drop(columns="next_obs")) == log.done.tolist()


@pytest.mark.parametrize(
    "options",
    [
        {"moves": [-1, 1]},
        {"moves": [-1, 1], "goal": 4},
        {"moves": [-1, 1], "noise": 3},
        {"moves": [1, 2], "starts": [5, 7]},
        {"moves": [-0.37, 0.21], "starts": [0.1, 2.35]},
        {"moves": [1, 1.01], "goal": 24.9, "starts": [5]},
        {"moves": [1, 1.01], "goal": 24.9, "starts": [5], "noise": 6},
    ],
    ids=["walk", "goal", "noise", "drift", "reals", "goal at one step", "the same among noise"],
)
def test_limits_and_goals_are_told_apart_without_next_values(options):
    log = walk(length=20, **options)
    assert endings(log) == log.terminated.tolist()


def test_a_deterministic_policy_ends_at_its_goal():
    log = walk([1], 20, goal=12, starts=[5])
    assert endings(log, sensor="x") == log.done.tolist()


@pytest.mark.parametrize("shape", [(9,), (3, 3)])
def test_a_full_board_is_an_ending(shape):
    random, rows = np.random.default_rng(0), []
    for _ in range(80):
        board = [0] * 9
        for turn, cell in enumerate(random.permutation(9)):
            before, board[cell] = np.reshape(board, shape).tolist(), 1 + turn % 2
            rows.append((before, cell, np.reshape(board, shape).tolist(), turn == 8, turn == 8))
    log = pd.DataFrame(rows, columns=["obs", "action", "next_obs", "done", "terminated"])
    assert endings(log) == log.done.tolist()


def test_endings_by_chance_remain():
    log = walk([-1, 1], 500, hazard=0.2)
    assert endings(log) == log.done.tolist()


def test_a_buffer_may_begin_in_mid_episode():
    log = play("MountainCar-v0", 20)[7:]
    assert not any(endings(log))


def test_a_column_of_terminations_is_believed():
    log = walk([-1, 1], 20)
    named = log.drop(columns="terminated").rename(columns={"done": "terminated"})
    assert fml.load_dataset(named).to_frame().terminated.tolist() == log.done.tolist()
    assert endings(log, terminated="done") == log.done.tolist()


def test_no_ending_is_learned_from_a_time_limit():
    with pytest.warns(UserWarning, match="time limit of 20 steps, so 50 episodes"):
        data = fml.load_dataset(walk([-1, 1], 20).drop(columns="terminated"))
    assert "ends" not in fml.TreeModel().fit(data).explain()


def test_a_shuffled_buffer_with_endings_that_go_on_elsewhere_is_refused():
    cut, whole = (play("FrozenLake-v1", it).sample(frac=1, random_state=0) for it in (4, 500))
    with pytest.raises(fml.InputError, match="--column terminated=done if none is a time limit"):
        endings(cut)
    assert endings(whole) == whole.done.tolist()


@pytest.mark.parametrize(
    ("name", "limit"), [("MountainCar-v0", 50), ("Acrobot-v1", 30), ("CartPole-v1", 25)]
)
def test_a_shuffled_buffer_of_real_values_with_time_limits_is_refused(name, limit):
    with pytest.raises(fml.InputError, match="do not tell a time limit"):
        endings(play(name, limit).sample(frac=1, random_state=0))


@pytest.mark.parametrize("noise", [0, 10])
@pytest.mark.parametrize(
    "ends",
    [lambda x, y: x + y > 1.3, lambda x, y: np.hypot(x - 0.2, y) < 0.2, lambda x, y: abs(y) > 0.98],
)
def test_a_shuffled_buffer_of_real_values_is_read_only_if_all_endings_have_a_place(ends, noise):
    random = np.random.default_rng(0)
    now, actions = random.uniform(-1, 1, (3_000, 2 + noise)), random.integers(2, size=3_000)
    later = now + 0.05 * (2 * actions[:, None] - 1)
    done = ends(*later.T[:2])
    log = pd.DataFrame({"obs": now.tolist(), "action": actions, "next_obs": later.tolist()})
    assert endings(log.assign(done=done, terminated=done)) == done.tolist()
    with_limits = done | (np.arange(3_000) % 200 == 0)
    with pytest.raises(fml.InputError, match="do not tell a time limit"):
        endings(log.assign(done=with_limits, terminated=done))


def test_a_shuffled_buffer_of_cart_pole_keeps_its_falls():
    log = play("CartPole-v1", 500).sample(frac=1, random_state=0)
    assert endings(log) == log.done.tolist()
