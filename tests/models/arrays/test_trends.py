"""Trends despite jumps, and rewards for progress."""

import numpy as np
import pandas as pd

import fml


def fitted(**columns):
    """Fit a model on one-step episodes."""
    frame = pd.DataFrame(columns).assign(episode=lambda it: it.index, done=False)
    return fml.TreeModel().fit(fml.load_dataset(frame))


def test_impacts_neither_bend_a_law_nor_are_drawn_far_from_where_they_happen():
    rng = np.random.default_rng(0)
    height, speed, action = (
        rng.random(4_000),
        rng.uniform(-1, 1, 4_000),
        rng.integers(2, size=4_000),
    )
    change = 0.05 * action - 0.03 + rng.uniform(-0.01, 0.01, 4_000)
    change += (height < 0.04) * rng.uniform(0.5, 3, 4_000)
    model = fitted(
        action=action, height=height, speed=speed, next_height=height, next_speed=speed + change
    )
    for at in (0.1, 0.3, 0.6, 0.9):
        state = model.start({"height": at, "speed": 0.0})
        twins = [state.copy(seed=seed) for seed in range(300)]
        drawn = np.array([(it.step("1"), it.observe().sensors["speed"])[1] for it in twins])
        assert abs(drawn.mean() - 0.02) < 0.002
        assert abs(drawn - 0.02).max() < 0.02


def test_a_reward_for_progress_sums_to_nothing_on_a_round_trip():
    rng = np.random.default_rng(0)
    (x, y), action = rng.uniform(-1, 1, (2, 4_000)), rng.integers(4, size=4_000)
    step = rng.uniform(0.04, 0.06, 4_000)
    next_x, next_y = (
        x + step * np.take([1, 0, -1, 0], action),
        y + step * np.take([0, 1, 0, -1], action),
    )
    reward = 100 * (np.hypot(x, y) - np.hypot(next_x, next_y))
    model = fitted(action=action, x=x, y=y, next_x=next_x, next_y=next_y, reward=reward)
    for start in rng.uniform(-0.8, 0.2, (8, 2)):
        state = model.start(dict(zip("xy", start, strict=True)))
        for move in "0" * 10 + "1" * 10 + "2" * 10 + "3" * 10:
            state.step(move)
        seen = state.observe()
        assert abs(seen.score - 100 * (np.hypot(*start) - np.hypot(*seen.values))) < 4
