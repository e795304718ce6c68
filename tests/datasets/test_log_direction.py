"""Logs in which only the effects of the actions can tell the order of the rows."""

import numpy as np
import pandas as pd
import pytest

import fml

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
LIGHTS = ["red", "green", "amber"]
LAWS = {
    "whole": (10, lambda x, up, random: x + (1 if up else -1)),
    "real": (0.5, lambda x, up, random: 0.9 * x + up + random.normal(0, 0.05)),
    "switch": (0, lambda x, up, random: x ^ up),
    "texts": ("red", lambda x, up, random: LIGHTS[(LIGHTS.index(x) + up) % 3]),
}


def play(start, law, episodes=1, length=200, sticky=0.0):
    random, rows, up = np.random.default_rng(0), [], 0
    for episode in range(episodes):
        x = start
        for step in range(length):
            up = up if random.random() < sticky else int(random.integers(2))
            rows.append((episode, x, random.normal(), ["down", "up"][up], step == length - 1))
            x = law(x, up, random)
    return pd.DataFrame(rows, columns=["episode", "x", "noise", "action", "done"])


def read(log, **columns):
    return fml.load_dataset(log.reset_index(drop=True), columns=columns).to_frame()


@pytest.mark.parametrize("law", LAWS)
@pytest.mark.parametrize(
    ("options", "dropped"),
    [
        ({}, ["episode", "done"]),
        ({"sticky": 0.7}, ["episode", "done"]),
        ({"length": 40}, ["episode", "done"]),
        ({"episodes": 12, "length": 15}, ["episode"]),
        ({"episodes": 12, "length": 15}, ["done"]),
    ],
    ids=["one episode", "sticky actions", "short", "flags", "episodes"],
)
def test_newest_first_is_never_read_from_the_top(law, options, dropped):
    log = play(*LAWS[law], **options).drop(columns=dropped)
    right = read(log, order="oldest-first")
    assert read(log).equals(right)
    assert read(log[::-1], order="newest-first").equals(right)
    if "episode" in log:
        assert read(log[::-1]).equals(right)
    else:
        with pytest.raises(fml.InputError, match=r"row below.*order=newest-first"):
            read(log[::-1])


def test_a_loose_effect_from_below_is_refused():
    log = play(0.0, lambda x, up, random: x + up + random.normal(-0.5, 0.6))[["x", "action"]]
    assert read(log).x.tolist() == log.x.tolist()
    with pytest.raises(fml.InputError, match=r"change of 'x' .* --column order=newest-first"):
        read(log[::-1])


def test_sensors_that_were_logged_after_the_action_do_not_turn_a_log_round():
    log = play(*LAWS["whole"], episodes=6, length=60).drop(columns="done")
    late = log.assign(x=log.x + np.where(log.action == "up", 1, -1))
    for shown in late, late.query("episode == 0").drop(columns="episode"):
        with pytest.raises(fml.InputError, match="sensors after its action"):
            read(shown)


def test_a_policy_that_reacts_to_the_state_does_not_turn_a_log_round():
    random = np.random.default_rng(0)
    wear = np.concatenate([np.arange(it) for it in random.integers(3, 30, 60)])
    trend = random.normal(size=len(wear))
    noise = {f"noise_{it}": random.normal(size=len(wear)) for it in range(8)}
    machine = pd.DataFrame({"x": wear, "action": wear == 0, **noise})
    market = pd.DataFrame({"x": np.cumsum(trend), "trend": trend, "action": trend > 0})
    for log in machine, market:
        assert read(log).x.tolist() == log.x.tolist()


@pytest.mark.parametrize("scale", [1, 1e-200])
def test_one_coincidence_does_not_turn_a_log_round(scale):
    rows = np.arange(18)
    noise = np.random.default_rng(0).normal(size=18) * scale
    log = pd.DataFrame({"x": scale * (rows >= 7), "noise": noise, "action": rows == 7})
    assert read(log, sensor="x").x.tolist() == log.x.tolist()
