"""Plans stay where the data is, and `fml plan` says what they rest on."""

import json
from functools import cache

import gymnasium
import numpy as np
import pandas as pd
import pytest
from gymnasium import spaces

import fml
from fml.agents.registry import make_planner
from support.models import MODEL_CLASSES
from support.paths import LOGS

PLANNERS = ["mcts", "sample", "rhea", "flatmc", "onestep", "bestfirst"]
OTHER_PLANNERS = ["maastcts2", "olets", "randomsearch", "mcts,value_search=false"]
TANKS = ["tank", "tank_without_overlap"]


@cache
def model_of(name, learner=fml.TreeModel):
    return learner().fit(fml.load_dataset(LOGS / f"{name}.csv"))


def fit(log, **options):
    return fml.TreeModel(**options).fit(fml.load_dataset(log))


def advice(model, planner="mcts", calls=3_000, **state):
    return make_planner(planner, calls=calls).act(model.start(state))


def one_step_log(states, actions, rewards):
    """Each row is an episode, in which nothing changes."""
    later = {f"next_{name}": values for name, values in states.items()}
    columns = {"episode": range(len(actions)), "action": actions, "reward": rewards}
    return pd.DataFrame(columns | states | later)


def walk(policy, move, reward, first, episodes=20, steps=30, noise=0):
    """A log of one sensor `x`, and of some that drift whatever is done."""
    random, rows = np.random.default_rng(0), []
    for episode in range(episodes):
        x, others = first(random), random.normal(size=noise)
        for _ in range(steps):
            action = policy(x, random)
            row = {"episode": episode, "x": x, "action": action}
            rows.append(row | {f"noise{it}": value for it, value in enumerate(others)})
            x, others = move(x, action, random), others + random.normal(size=noise)
            rows[-1]["reward"] = reward(x)
    return pd.DataFrame(rows)


def tank(policy, first=lambda random: random.uniform(35, 65), **options):
    def move(x, action, random):
        return x + {"fill": 1, "hold": 0, "drain": -1}[action] + random.normal(0, 0.1)

    return walk(policy, move, lambda x: -abs(x - 50), first, **options)


def careful(x, random):
    return random.choice(["hold", "fill" if x < 45 else "drain" if x > 55 else "hold"])


@pytest.mark.parametrize("planner", PLANNERS)
@pytest.mark.parametrize("name", TANKS)
def test_a_tank_is_steered_to_its_middle_from_anywhere(name, planner):
    for level in (-200, 5, 36, 44, 56, 64, 86, 300):
        searcher = make_planner(planner, calls=20_000)
        action = searcher.act(model_of(name).start({"level": level}))
        assert (level, action) == (level, "fill" if level < 50 else "drain")
        assert max(it.value for it in searcher.root_statistics.values()) <= 0


@pytest.mark.parametrize("learner", MODEL_CLASSES[1:])
def test_every_learner_gives_that_advice(learner):
    for name in TANKS:
        found = [advice(model_of(name, learner), calls=20_000, level=it) for it in (5, 44, 64, 95)]
        assert found == ["fill", "fill", "drain", "drain"]
    assert [advice(model_of("road", learner), road=it) for it in ("ice", "dry")] == ["slow", "fast"]


def test_a_kinked_reward_is_right_up_to_the_edge_of_the_data():
    model = model_of("tank_without_overlap")
    for level in (36, 43, 50, 57, 64):
        predicted = model.start({"level": level}).predict("hold").score
        assert predicted == pytest.approx(-abs(level - 50), abs=0.3)
    assert "max(0, level - " in str(model.explain())


@pytest.mark.parametrize("planner", PLANNERS + OTHER_PLANNERS)
def test_no_planner_takes_an_action_where_it_was_never_tried(planner):
    assert advice(model_of("road"), planner, road="ice") == "slow"
    assert advice(model_of("road"), planner, road="dry") == "fast"


def test_exploring_and_predicting_are_not_pessimistic():
    model = model_of("road")
    assert fml.MCTS().act(model.start({"road": "ice"}, exploring=True)) == "fast"
    assert model.start({"road": "ice"}).predict("fast").score == 2


@pytest.mark.parametrize("codes", [(0, 1), (3, 700), (0.25, 0.5)])
@pytest.mark.parametrize("repeats", [1, 20])
def test_a_road_may_be_a_number_and_its_log_tiny(codes, repeats):
    dry, ice = codes
    rows = [dry, dry, ice, ice] * repeats, ["fast", "slow", "slow", "slow"] * repeats
    model = fit(one_step_log({"road": rows[0]}, rows[1], [2, 1, 1, 1] * repeats))
    assert model.start({"road": ice}).cases() == {"fast": 0, "slow": 2 * repeats}
    assert advice(model, road=ice) == "slow"


@pytest.mark.parametrize("noise", [0, 6])
@pytest.mark.parametrize("is_risky", [np.logical_and, np.logical_xor])
def test_an_action_that_was_never_tried_under_a_combination(is_risky, noise):
    random = np.random.default_rng(0)
    wet, dark, dares = random.integers(2, size=(3, 300))
    fast = dares & ~is_risky(wet, dark)
    others = {f"noise{it}": random.normal(size=300) for it in range(noise)}
    actions = np.where(fast, "fast", "slow")
    model = fit(one_step_log({"wet": wet, "dark": dark} | others, actions, 1 + fast))
    for wet, dark in np.ndindex(2, 2):
        found = advice(model, wet=wet, dark=dark, **dict.fromkeys(others, 0))
        assert found == ("slow" if is_risky(wet, dark) else "fast")


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("slope", [1, 1.5])
def test_an_action_that_was_never_tried_beyond_an_oblique_border(slope, seed):
    random = np.random.default_rng(seed)
    load, wind, noise, dares = random.uniform(0, 10, (4, 1_500))
    lifts = (dares < 5) & (load + slope * wind < 13)
    states = {"load": load, "wind": wind, "noise": noise}
    model = fit(one_step_log(states, np.where(lifts, "lift", "wait"), 1 + lifts))
    for load, wind in np.ndindex(9, 9):
        cases = model.start({"load": load + 1, "wind": wind + 1, "noise": 5}).cases()
        if abs(past := load + 1 + slope * (wind + 1) - 13) >= 1.5:
            assert (cases["lift"] > 0, cases["wait"] > 0) == (past < 0, True)
    assert advice(model, load=8, wind=8, noise=5) == "wait"


def test_an_untried_action_is_not_taken_for_a_rich_state():
    """A jump always led to the gold, but none was ever made from the cliff."""
    rows = [(it, "jump", "gold", 0) for it in ("field", "wood", "hill")]
    rows += [(it, "wait", it, 0) for it in ("field", "wood", "hill", "cliff")]
    rows += [("gold", "wait", "gold", 9), ("gold", "jump", "gold", 9)]
    log = pd.DataFrame(rows * 10, columns=["place", "action", "next_place", "reward"])
    model = fit(log.assign(episode=range(len(log))))
    assert model.start({"place": "cliff"}).predict("jump").sensors["place"] == "gold"
    assert [advice(model, place=it) for it in ("cliff", "field")] == ["wait", "jump"]


def test_a_plan_does_not_leave_the_data_for_a_reward_that_seems_to_go_on():
    def policy(x, random):
        return random.choice(["up", "down"]) if 0 < x < 10 else "up" if x <= 0 else "down"

    def move(x, action, random):
        return x + (1 if action == "up" else -1) + random.normal(0, 0.05)

    model = fit(walk(policy, move, lambda x: x, lambda random: random.uniform(0, 10)))
    assert [advice(model, x=it) for it in (5, 10.8, 30)] == ["up", "down", "down"]


def test_a_long_log_without_overlap():
    model = fit(tank(careful, episodes=200))
    assert [advice(model, calls=20_000, x=it) for it in (36, 64, 80)] == ["fill", "drain", "drain"]


def test_sensors_that_bear_on_nothing_cost_nothing():
    """They leave the data in every long plan, and a rare action misses some of their bins."""
    actions, shares = ["fill", "hold", "drain"], [0.08, 0.46, 0.46]
    model = fit(tank(lambda x, random: random.choice(actions, p=shares), noise=6, steps=20))
    for value in (-6, 0, 3, 500):
        state = model.start({"x": 40} | {f"noise{it}": value for it in range(6)})
        planned = state.for_planning()
        planned.step("fill")
        assert planned.observe().score == pytest.approx(-9, abs=0.5)
        assert fml.MCTS(calls=10_000).act(state) == "fill"


def test_a_gap_in_the_data_is_outside_it():
    def first(random):
        return random.choice([20, 80]) + random.uniform(-3, 3)

    model = fit(tank(lambda x, random: random.choice(["fill", "drain"]), first, steps=10))
    assert (model.start({"x": 20}).outside(), min(model.start({"x": 20}).cases().values()) > 0) == (
        {},
        True,
    )
    state = model.start({"x": 45})
    assert (list(state.outside()), state.cases()) == (["x"], {"drain": 0, "fill": 0})
    planned = state.for_planning()
    planned.step("fill")
    assert planned.observe().score < model.data_.to_frame()["reward"].min()


def test_an_update_brings_new_cases():
    model = fml.TreeModel().fit(model_of("road").data_)
    before = model.start({"road": "ice"})
    assert fml.MCTS().act(before) == "slow"
    model.update(fml.load_dataset(one_step_log({"road": ["ice"] * 9}, ["fast"] * 9, [2] * 9)))
    assert (advice(model, road="ice"), model.start({"road": "ice"}).cases()["fast"]) == ("fast", 9)
    assert fml.MCTS().act(before) == "slow"


def test_custom_sensors_and_heuristics_keep_to_the_data_too():
    model = fit(LOGS / "road.csv", extra_sensors={"one": lambda seen: 1})
    assert [advice(model, calls=200, road=it) for it in ("ice", "dry")] == ["slow", "fast"]
    assert model.start({"road": "ice"}).cases()["fast"] == 0
    planner = fml.RHEA(calls=200, heuristic=lambda seen: seen.last_action == "fast")
    assert planner.act(model_of("road").start({"road": "ice"})) == "slow"


class Field(gymnasium.Env):
    """Shows the way to a goal, which is up to `size` cells off along each of two axes."""

    def __init__(self, size):
        self.size, self.action_space = size, spaces.Discrete(4)
        self.observation_space = spaces.Box(-99, 99, (2,), np.int64)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.way = self.np_random.choice([-self.size, self.size], 2)
        return self.way, {}

    def step(self, action):
        self.way = self.way + [(1, 0), (-1, 0), (0, 1), (0, -1)][action]
        return self.way, -1 if self.way.any() else 10, not self.way.any(), False, {}


def test_a_model_that_generalises_wins_also_beyond_its_data():
    small, large = (fml.load_game(lambda size=it: Field(size), max_ticks=it * 6) for it in (1, 14))
    model = fml.TreeModel().fit(fml.collect(small, steps=400, policy="random"))
    assert model.start(large.reset().observe()).outside()
    for seed in range(3):
        assert fml.play(large, fml.MCTS(calls=3_000), model=model, seed=seed).score > -40


@pytest.mark.parametrize("sensors", ["staged", "local"])
def test_an_avatars_action_that_was_never_played_is_not_planned_with(sensors):
    class NeverUp:
        def act(self, state):
            return ("LEFT", "DOWN", "RIGHT")[state.observe().tick // 2 % 3]

    game = fml.load_game("keyhunt")
    data = fml.collect(game, steps=100, levels=[0], policy=NeverUp())
    model, seen = fml.TreeModel(sensors=sensors).fit(data), game.reset().observe()
    assert "UP" in model.start(seen).observe().actions
    assert "UP" in model.start(seen, exploring=True).for_planning().observe().actions
    planner = make_planner("flatmc", calls=100)
    planner.act(model.start(seen))
    assert (
        {"LEFT", "DOWN", "RIGHT"} <= set(planner.root_statistics) <= {*seen.actions, "NIL"} - {"UP"}
    )


def test_plan_shows_the_cases_behind_each_action(command):
    model_of("road").save("road.fml")
    arguments = "plan", "road.fml", "--state", "road=ice", "--calls", 2_000
    ran = command(*arguments, "--json")
    found = json.loads(ran.out)
    assert (found["action"], found["cases"], ran.err) == ("slow", {"fast": 0, "slow": 36}, "")
    assert found["action_values"]["fast"] < found["action_values"]["slow"]
    lines = command(*arguments).out.splitlines()
    assert lines[:2] == ["Recommended action: slow", "Algorithm: value search"]
    assert "fast" in next(it for it in lines if "never tried here" in it)
    assert json.loads(command(*arguments, "--json", "--explore").out)["action"] == "fast"


def test_plan_says_that_a_state_is_outside_the_data(command):
    model_of("tank").save("tank.fml")
    ran = command("plan", "tank.fml", "--state", "level=5", "--calls", 10_000, "--json")
    found = json.loads(ran.out)
    assert (found["action"], found["outside"], any(found["cases"].values())) == (
        "fill",
        ["level"],
        False,
    )
    assert "outside the data: level is 5, and the nearest in training was 17.97" in ran.err


def test_going_on_outside_the_data_is_better_than_falling_inside_it():
    game = fml.load_game("CartPole-v1", max_ticks=150)
    model = fml.TreeModel().fit(fml.collect(game, steps=300, policy="random"))
    planned = model.start({"s0": 1.5, "s1": 0, "s2": 0, "s3": 0}).for_planning()
    planned.step("0")
    assert 0 < planned.observe().score < 0.5
    assert planned.legal_actions == ("0", "1")
