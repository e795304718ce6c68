import numpy as np
import pandas as pd
import pytest

import fml


def fitted(states, actions, nexts, rewards):
    log = pd.DataFrame({"s": list(states), "a": actions, "r": rewards, "sp": list(nexts)})
    return fml.TreeModel().fit(fml.load_dataset(log))


def predicted(model, state, action):
    after = model.start({"s": state}).predict(str(action))
    return after.values, after.score


def test_real_laws_are_found_among_many_sensors():
    def law(x, action):
        y = x.copy()
        y[..., 0] += 0.5 * x[..., 31]
        y[..., 1] += (2 * action - 1) * x[..., 17]  # no effect on average
        y[..., 2] += x[..., 9] * x[..., 22]
        y[..., 3] += x[..., 10:30] @ np.linspace(0.1, 1, 20)
        return y, -abs(x[..., 38])

    random = np.random.default_rng(0)
    states, actions = random.uniform(-1, 1, (2_000, 40)), random.integers(2, size=2_000)
    model = fitted(states, actions, *law(states, actions))
    for state, action in zip(random.uniform(-0.9, 0.9, (20, 40)), actions, strict=False):
        for ours, right in zip(predicted(model, state, action), law(state, action), strict=True):
            assert ours == pytest.approx(right, abs=0.02)
    assert max(len(it.features) for it in model.dynamics_.schema.targets[:3]) < 10


def test_rules_and_rare_ones_are_found_among_many_sensors():
    def law(x, action):
        y = x.copy()
        y[..., 0] += (x[..., 25] > 1) & (action == 1)
        y[..., 1] = np.where((x[..., 7] == 3) & (x[..., 8] == 0) & (x[..., 29] == 3), 9, x[..., 1])
        y[..., 2] = (x[..., 3] > 1) ^ (x[..., 27] > 1)
        return y, 1.0 * (x[..., 12] == 2)

    random = np.random.default_rng(0)
    states, actions = random.integers(4, size=(3_000, 30)), random.integers(2, size=3_000)
    model = fitted(states, actions, *law(states, actions))
    tests = random.integers(4, size=(30, 30))
    tests[::3, [7, 8, 29]] = 3, 0, 3
    for state, action in zip(tests, actions, strict=False):
        for ours, right in zip(predicted(model, state, action), law(state, action), strict=True):
            assert np.array_equal(ours, right)
