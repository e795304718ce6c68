"""Training data is known by its content."""

import warnings

import numpy as np
import pandas as pd
import pytest

import fml
from fml.evaluation.overlap import shares_episodes
from support.episodes import write_traces

COLUMNS = ["episode", "step", "road", "action", "reward"]
ROAD = pd.DataFrame(
    [
        row
        for n in range(6)
        for step in range(6)
        for row in (
            (f"d{n}", step, "dry", *(("fast", 2), ("slow", 1))[step % 2]),
            (f"i{n}", step, "ice", "slow", 1),
        )
    ],
    columns=COLUMNS,
)


def random_road(seed, episodes=12):
    rng = np.random.default_rng(seed)
    rows = [
        (f"r{n}", step, ("dry", "ice")[n % 2], *(("fast", 2), ("slow", 1))[rng.integers(2)])
        for n in range(episodes)
        for step in range(6)
    ]
    return pd.DataFrame(rows, columns=COLUMNS)


def walk(seed, episodes, steps, *, right=0.5, sticky=0.0, real=False):
    """A deterministic corridor of five cells, or a line with a random start."""
    rng, rows = np.random.default_rng(seed), []
    for episode in range(episodes):
        x, move = rng.normal() if real else 0, 1
        for step in range(steps):
            if rng.random() >= sticky:
                move = 1 if rng.random() < right else -1
            rows.append((f"{seed}-{episode}", step, x, "right" if move > 0 else "left"))
            x = 0.9 * x + move if real else min(max(x + move, 0), 4)
    return pd.DataFrame(rows, columns=["episode", "step", "x", "action"])


@pytest.fixture
def log(tmp_path):
    def load(table, name="log.csv", **options):
        table.to_csv(tmp_path / name, index=False, **options)
        return fml.load_dataset(tmp_path / name)

    return load


COPIES = {
    "renamed": ROAD,
    "sorted, with other columns first": ROAD.sort_values(["episode", "step"])[COLUMNS[::-1]],
    "backwards": ROAD.sort_values(["episode", "step"], ascending=[False, True]),
    "its start": ROAD[:30],
    "its end": ROAD[-30:],
    "half, among others": pd.concat([random_road(0, 6), ROAD[:36]]),
    "within a longer log": pd.concat([ROAD, random_road(1, 40)]),
}


@pytest.mark.parametrize("copy", COPIES)
def test_a_copy_of_a_log_is_training_data(log, copy):
    original, other = log(ROAD, "road.csv"), log(COPIES[copy], "other.csv")
    assert shares_episodes(original, other)
    assert shares_episodes(other, original)


def test_evaluate_warns_of_a_copy_but_not_of_a_split_or_a_namesake(log):
    data = log(ROAD, "road.csv")
    with pytest.warns(UserWarning, match="fitted on episodes that it is tested on"):
        fml.evaluate(model := fml.TreeModel().fit(data), log(ROAD, "copy.csv"))
    train, test = data.split(0.5)
    with warnings.catch_warnings(action="error"):
        fml.evaluate(fml.TreeModel().fit(train), test)
        fml.evaluate(model, log(random_road(0), "road.csv"))
    assert not any(shares_episodes(data, log(random_road(seed))) for seed in range(1, 12))


@pytest.mark.parametrize(
    ("episodes", "steps", "options"),
    [
        (3, 4, {}),
        (40, 1, {}),
        (60, 3, {}),
        (30, 8, {"right": 0.9}),
        (40, 10, {"sticky": 0.7}),
        (1, 400, {}),
    ],
)
def test_fresh_episodes_of_a_small_world_are_not(log, episodes, steps, options):
    logs = [log(walk(seed, episodes, steps, **options)) for seed in range(6)]
    assert not any(shares_episodes(it, other) for n, it in enumerate(logs) for other in logs[:n])


@pytest.mark.parametrize(
    ("episodes", "steps", "real"), [(1, 600, False), (100, 3, False), (6, 30, True), (90, 1, True)]
)
def test_a_partial_copy_with_fewer_digits_is(log, episodes, steps, real):
    table = walk(0, episodes, steps, real=real)
    third = len(table) // 3
    assert shares_episodes(log(table[: 2 * third]), log(table[third:], float_format="%.6g"))
    assert not shares_episodes(log(table[: 2 * third]), log(table[2 * third :]))


def test_a_shuffled_sample_of_single_transitions_is(log):
    table = walk(0, 100, 1, real=True)
    assert shares_episodes(log(table), log(table.sample(30, random_state=0)))


def test_played_episodes_are_known_in_traces_and_told_from_fresh_ones(write_game, tmp_path):
    game = write_game("", "avatar wall EOS > stepBack", "", ["wAw"], "Timeout limit=1 win=False")
    data, fresh = (fml.collect(game, steps=40, policy="random", seed=seed) for seed in (0, 1))
    assert shares_episodes(data, fml.load_dataset(write_traces(data, tmp_path / "traces")))
    assert not shares_episodes(data, fresh)
    assert not shares_episodes(*data.split())
