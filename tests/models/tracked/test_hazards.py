"""A hazard that only sometimes ends an episode stays in the model."""

import gymnasium as gym
import numpy as np
import pytest

import fml

AGENT, WALL, ICE, GOAL = range(4)
MOVES = (-1, 0), (1, 0), (0, -1), (0, 1)


class ThinIce(gym.Env):
    """The agent seeks a goal on a new board each time. Ice breaks under it by chance, unseen."""

    observation_space = gym.spaces.Box(0, 1, (8, 8, 4), bool)
    action_space = gym.spaces.Discrete(4)

    def __init__(self, risk, reward):
        self.risk, self.reward = risk, reward

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.board = np.zeros((8, 8, 4), bool)
        self.board[[0, -1], :, WALL] = self.board[:, [0, -1], WALL] = True
        self.at, goal, *ice = [(1 + it // 6, 1 + it % 6) for it in self.np_random.permutation(36)]
        self.board[(*goal, GOAL)] = True
        for cell in ice[:10]:
            self.board[(*cell, ICE)] = True
        return self.shown(), {}

    def shown(self):
        board = self.board.copy()
        board[(*self.at, AGENT)] = True
        return board

    def step(self, action):
        ahead = tuple(np.add(self.at, MOVES[action]))
        self.at = self.at if self.board[(*ahead, WALL)] else ahead
        won = bool(self.board[(*self.at, GOAL)])
        breaks = bool(self.board[(*self.at, ICE)] and self.np_random.random() < self.risk)
        return self.shown(), won + self.reward * breaks, won or breaks, False, {}


@pytest.mark.parametrize(
    ("risk", "reward", "steps"), [(0.1, -1, 1_000), (0.1, 0, 1_000), (0.012, -1, 5_000)]
)
def test_a_step_onto_thin_ice_ends_the_episode_as_often_as_in_training(risk, reward, steps):
    game = fml.load_game(lambda: ThinIce(risk, reward), win="reward>0")
    data = fml.collect(game, steps=steps, policy="random")
    model = fml.TreeModel(sensors="objects").fit(data)
    world = ThinIce(risk, reward)
    for seed in range(100):
        world.reset(seed=seed)
        if world.board[world.at[0] - 1, world.at[1], ICE]:
            break
    start = model.start(game.reset(seed=seed).observe())
    ended = 0
    for draw in range(3_000):
        state = start.copy(draw)
        state.step("0")
        ended += state.observe().done
    assert risk / 2 < ended / 3_000 < 2 * risk
