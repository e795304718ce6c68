"""The default planner on worlds of values, against value iteration."""

import copy
import random
from dataclasses import dataclass

import numpy as np
import pytest

import fml

DISCOUNT = 0.99


@dataclass
class Problem:
    """A decision problem as a state. The last of its successors is the end of the episode."""

    probabilities: np.ndarray  # [states, actions, states + 1]
    rewards: np.ndarray  # [states, actions]
    show: object  # from a state and a generator to the sensors
    state: int = 0
    tick: int = 0
    score: float = 0.0

    def __post_init__(self):
        self.action_names = tuple("abcd"[: self.rewards.shape[1]])
        self.cumulative, self.random = self.probabilities.cumsum(axis=2).tolist(), random.Random(0)
        self.values = self.show(self.state, self.random)

    def step(self, action):
        action = self.action_names.index(action)
        self.score += self.rewards[self.state, action]
        weights = self.cumulative[self.state][action]
        (self.state,) = self.random.choices(range(len(weights)), cum_weights=weights)
        self.tick, self.values = self.tick + 1, self.show(self.state, self.random)

    def copy(self, seed=None):
        twin = copy.copy(self)
        twin.random = copy.copy(self.random) if seed is None else random.Random(seed)
        return twin

    def observe(self):
        done = self.state == len(self.rewards)
        return fml.Observation(
            tick=self.tick,
            values=np.array(self.values, float),
            actions=self.action_names,
            score=self.score,
            done=done,
        )

    def optimal_values(self):
        """Return Q of the present state."""
        values = np.zeros(len(self.rewards) + 1)
        for _ in range(3_000):
            q = self.rewards + DISCOUNT * self.probabilities @ values
            values[:-1] = q.max(axis=1)
        return dict(zip(self.action_names, q[self.state], strict=True))


SENSORS = {
    "whole": lambda state, rng: [state],
    "real": lambda state, rng: [1000 + 0.37 * state],
    "blurred": lambda state, rng: [state + rng.uniform(-0.3, 0.3)],
    "beside noise": lambda state, rng: [state, rng.gauss(0, 1)],
}


def random_problem(seed, sensors):
    generator = np.random.default_rng(seed)
    states, actions = generator.integers(2, 9), generator.integers(2, 5)
    probabilities = np.zeros((states, actions, states + 1))
    for row in probabilities.reshape(-1, states + 1):
        successors = generator.choice(states + seed % 2, 1 + seed % 3)
        np.add.at(row, successors, generator.dirichlet(np.ones(len(successors))))
    rewards = generator.uniform(0, 1, (states, actions)) - generator.choice([0, 0.5, 1])
    return Problem(probabilities, rewards * generator.choice([0.01, 1, 100]), SENSORS[sensors])


def regret(problem, action):
    """In units of the spread of one step's reward."""
    values = problem.optimal_values()
    return (max(values.values()) - values[action]) / np.ptp(problem.rewards)


@pytest.mark.parametrize("sensors", SENSORS)
@pytest.mark.parametrize("seed", range(6))
def test_the_choice_is_that_of_value_iteration(seed, sensors):
    problem, planner = random_problem(seed, sensors), fml.MCTS(calls=8_000, seed=seed)
    assert regret(problem, planner.act(problem)) < 0.1


@pytest.mark.parametrize(("discount", "action"), [(0.6, "a"), (0.99, "b")])
def test_the_discount_weighs_a_reward_now_against_a_larger_one_later(discount, action):
    probabilities = np.array([[[0, 0, 1], [0, 1, 0]], [[0, 0, 1], [0, 0, 1]]])
    problem = Problem(probabilities, np.array([[2, 0], [3, 3]]), SENSORS["whole"])
    assert fml.MCTS(calls=300, value_discount=discount).act(problem) == action


@pytest.mark.parametrize("sensors", SENSORS)
@pytest.mark.parametrize("calls", [1, 7, 60, 500])
def test_values_stay_within_what_the_rewards_allow(calls, sensors):
    for seed in range(6):
        problem, planner = random_problem(seed, sensors), fml.MCTS(calls=calls, seed=seed)
        low, high = min(0, problem.rewards.min()), max(0, problem.rewards.max())
        while problem.tick < 3 and not problem.observe().done:
            problem.step(action := planner.act(problem))
            values = {name: it.value for name, it in planner.root_statistics.items()}
            assert planner.calls_used == calls
            assert values[action] == pytest.approx(max(values.values()))
            assert all(low <= it * (1 - DISCOUNT) * 0.999999 <= high for it in values.values())


@pytest.mark.slow
def test_it_swings_a_pendulum_up_no_worse_than_rolling_horizon_evolution():
    game = fml.load_game("Pendulum-v1", action_choices=3)
    model = fml.TreeModel().fit(fml.collect(game, steps=4_000, policy="random"))
    ours, theirs = (
        np.array([fml.play(game, planner(seed=it), model=model, seed=it).score for it in range(20)])
        for planner in (fml.MCTS, fml.RHEA)
    )
    assert ours.mean() > max(theirs.mean(), -200)
    assert np.median(ours - theirs) > 0  # and not only by RHEA's rare failures


def test_an_episode_that_is_cut_off_offers_no_action_beyond_the_cut():
    game = fml.load_game("CliffWalking-v1", max_ticks=20)
    assert fml.play(game, fml.MCTS(calls=2_000)).score == -13


def test_learning_in_play_reports_the_algorithm_too():
    game = fml.load_game("CartPole-v1", max_ticks=5)
    model = fml.TreeModel().fit(fml.collect(game, steps=50, policy="random"))
    assert fml.play(game, fml.MCTS(calls=20), model=model, learn=True).algorithms == {
        "value search": 5
    }


@dataclass
class Drift:
    """Its rewards swing to and fro. Giving up costs more than the setback ahead."""

    tick: int = 0
    score: float = 0.0
    done: bool = False
    action_names = "wait", "give up"

    def step(self, action):
        self.tick, self.done = self.tick + 1, action == "give up"
        self.score += -40 if self.done else 1 if self.tick % 3 == 0 else -2 + (self.tick > 60) * 2

    def copy(self):
        return copy.copy(self)

    def observe(self):
        values, actions = np.array([self.tick + 0.5]), self.action_names
        return fml.Observation(
            tick=self.tick, values=values, actions=actions, score=self.score, done=self.done
        )


def test_a_setback_among_rewards_of_both_signs_is_no_reason_to_give_up():
    assert {fml.MCTS(calls=300, seed=seed).act(Drift(tick=20)) for seed in range(5)} == {"wait"}
