"""The Brier score and the calibration error, on worlds whose probabilities are known."""

import copy
import random
from dataclasses import replace

import numpy as np
import pytest
from gymnasium.spaces import Box

import fml
from fml.collecting.collect import collect_test_episodes
from fml.evaluation.kinds import SCORERS
from fml.evaluation.tally import HeldOut
from fml.models.custom import as_model
from support.small_worlds import Corridor, Life


class Drifting(Corridor):
    """Shows a number that grows by `size` in 30% of the steps."""

    def __init__(self, space, size):
        self.observation_space, self.size = space, size

    def reset(self, *, seed=None, options=None):
        self.cell = super().reset(seed=seed)[0]
        return [self.cell], {}

    def step(self, action):
        self.cell += self.size * (self.draw() < 0.3)
        return [self.cell], 0, False, False, {}


class Guess:
    """Adds `size` to all values with the probability `rate`."""

    def __init__(self, seen, rate, size):
        self.seen, self.rate, self.size, self.rng = seen, rate, size, random.Random(0)

    def step(self, action):
        if self.rng.random() < self.rate:
            self.seen = replace(self.seen, values=self.seen.values + self.size)

    def copy(self, seed=None):
        twin = copy.copy(self)
        twin.rng = random.Random(seed)
        return twin

    def observe(self):
        return self.seen


def scores(model, game, steps=250):
    data = collect_test_episodes(game, game.levels[-1:], steps, 0)
    return SCORERS[data.kind].probabilities(as_model(model), HeldOut(data, None, 0, None)), data


@pytest.mark.parametrize("size", [1, 0.25], ids=["whole", "real"])
@pytest.mark.parametrize("rate", [0, 0.3, 0.7, 1])
def test_the_scores_of_values_follow_their_formulas(rate, size):
    game = fml.load_game(lambda: Drifting(Box(0, 999, (1,)), size))
    found, data = scores(lambda seen: Guess(seen, rate, size), game)
    real = np.concatenate([np.diff(it.states[:, 0]) > 0 for it in data.episodes]).mean()
    brier = real * (1 - rate) ** 2 + (1 - real) * rate**2
    assert found.brier == pytest.approx(brier / real, rel=0.05)
    assert found.calibration_error == pytest.approx(abs(rate - real) / real, abs=0.2)


def test_a_right_model_of_a_grid_scores_0_and_one_of_few_cases_more():
    game = fml.load_game(Life, max_ticks=5)
    much, little = (
        scores(fml.TreeModel(sensors="local").fit(fml.collect(it, steps=steps)), game, 20)[0]
        for it, steps in ((game, 100), (fml.load_game(lambda: Life(3)), 1))
    )
    assert (much.brier, much.calibration_error) == pytest.approx((0, 0), abs=0.01)
    assert little.brier > 0.1


def test_a_model_of_a_random_walker_is_calibrated_though_it_cannot_be_certain(write_game):
    sprites = "avatar > MovingAvatar; fly > RandomNPC"
    level = "A......../" + "........./" * 3 + "....f..../" + "........./" * 3 + "........."
    game = write_game(
        sprites,
        "avatar EOS > stepBack; fly EOS > stepBack",
        "A > avatar; f > fly; . >",
        [level] * 2,
    )
    model = fml.TreeModel().fit(fml.collect(game, levels=[0], steps=1_000, policy="random"))
    found, _ = scores(model, game, 500)
    assert found.calibration_error < 0.1
    assert 0.3 < found.brier < 0.6  # about 0.75 for the fly's moves, and 0 for the avatar's


def test_a_zero_is_the_same_value_with_either_sign():
    class Blinking(Drifting):
        def step(self, action):
            self.cell = 1.0 if self.cell == 0 else -0.0
            return [self.cell], 0, False, False, {}

    class Right(Guess):
        def step(self, action):
            self.seen = replace(self.seen, values=(self.seen.values == 0).astype(float))

    game = fml.load_game(lambda: Blinking(Box(0, 999, (1,)), 0))
    assert scores(lambda seen: Right(seen, 1, 0), game, 10)[0].brier == 0


def test_there_is_no_score_where_nothing_changes():
    game = fml.load_game(lambda: Drifting(Box(0, 999, (1,)), 0))
    assert scores(lambda seen: Guess(seen, 0.5, 1), game, 10)[0] is None
