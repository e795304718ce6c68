import copy
import json
import traceback
from itertools import product
from types import SimpleNamespace

import pytest
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LinearRegression
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import fml
from support.episodes import places
from support.small_worlds import Corridor


class Belief:
    def __init__(self, seen):
        self.cell, self.score = seen.values[0], seen.score

    def step(self, action):
        self.cell = max(0, self.cell + (1 if action == "2" else -1))
        self.score += 10 if self.cell == 7 else -1

    def copy(self):
        return copy.copy(self)

    def observe(self):
        facts = {"actions": ("1", "2"), "score": self.score, "done": self.cell == 7}
        return SimpleNamespace(values=[self.cell], **facts)


class Blind(Belief):
    def observe(self):
        return fml.Observation(actions=("1", "2"), score=self.score, done=self.cell == 7)


class Broken(Belief):
    def step(self, action):
        raise LookupError("mine")


class Onward:
    def act(self, state):
        return 2


@pytest.fixture(scope="module")
def corridor():
    return fml.load_game(Corridor, win="terminated", max_ticks=40)


@pytest.mark.parametrize(
    ("planner", "model"),
    [*product(["mcts", "rhea", "olets", "flatmc"], [Belief, Blind]), ("bestfirst", Belief)],
)
def test_planners_search_a_plain_class(corridor, planner, model):
    assert fml.play(corridor, f"{planner},calls=400", model=model).won


def test_a_plain_class_is_evaluated(corridor, fitted):
    assert fml.evaluate(Belief, corridor, steps=100).exact.model.value == 1

    class Frozen:
        def __init__(self, seen):
            self.observe, self.copy, self.step = lambda: seen, lambda: Frozen(seen), lambda _: None

    figures = fml.evaluate(Frozen, fitted("crates")[0], levels=[3], steps=60).exact
    assert figures.model == figures.nothing_changes


def test_an_exception_keeps_its_traceback_and_the_planner_lives_on(corridor):
    seen, planner = corridor.reset().observe(), fml.MCTS()
    with pytest.raises(LookupError, match="mine") as caught:
        planner.act(Broken(seen))
    assert traceback.extract_tb(caught.tb)[-1].line == 'raise LookupError("mine")'
    planner.reset()
    assert planner.act(Belief(seen)) == "2"


def test_compare_takes_custom_agents_and_models(corridor):
    class Back:
        def act(self, state):
            return "1"

    agents = {
        "on": Onward(),
        "back": Back,
        "guided": fml.RHEA(calls=50, heuristic=lambda it: 5 * it.values[0]),
    }
    table = fml.compare(corridor, agents, models=Belief, levels=[1], episodes=1, workers=1).episodes
    assert dict(zip(table.agent, table.outcome == "win", strict=True)) == {
        "on": True,
        "back": False,
        "guided": True,
    }


@pytest.mark.slow
def test_an_exception_in_a_worker_is_raised(corridor):
    with pytest.raises(RuntimeError, match=r'(?s)test_custom_code.py.*raise LookupError\("mine"\)'):
        fml.compare(corridor, "rhea", models=Broken, episodes=1, workers=1)


def test_agents_from_the_command_line(command, tmp_path):
    (tmp_path / "mine.py").write_text(
        "class Fixed:\n    def __init__(self, key='UP'): self.key = key\n"
        "    def act(self, state): return self.key\n"
        "class Lost:\n    def act(self, state): open('nowhere')\n"
    )
    command("collect", "crates", "--policy", "mine:Fixed,key=LEFT", "--steps", 9, "--out", "d")
    assert set(fml.load_dataset(tmp_path / "d").to_frame()["action"]) == {"LEFT"}
    assert command("play", "crates", "--planner", "mine:Fixed").code == 0
    for name, message in (
        ("mine:Fixed,key=JUMP", "unknown action 'JUMP'"),
        ("mine:Fixed,colour=1", "unexpected keyword"),
        ("mine:Fixd", "did you mean 'Fixed'"),
        ("yours:Fixed", "no module 'yours'"),
    ):
        ran = command("play", "crates", "--planner", name)
        assert (ran.code, message in ran.err) == (2, True)
    with pytest.raises(FileNotFoundError):
        command("play", "crates", "--planner", "mine:Lost")


def test_an_agent_may_not_step_the_real_state(corridor):
    agent = SimpleNamespace(act=lambda state: state.step(1) or 1)
    with pytest.raises(fml.InputError, match=r"step a state\.copy"):
        fml.play(corridor, agent)


def test_a_heuristic_steers_a_compiled_state():
    state = fml.load_game("crates").reset(0)
    for sign, action in (1, "DOWN"), (-1, "UP"):
        planner = fml.RHEA(
            length=1, rollouts=0, heuristic=lambda it, s=sign: s * places(it, "avatar")[0][1]
        )
        assert planner.act(state) == action


def test_a_function_adds_a_sensor_to_values():
    class Uneven(Corridor):
        observation_space = type(Corridor.observation_space)(10**6)

        def step(self, action):
            reward, self.cell = self.cell % 2, int(self.np_random.integers(10**6))
            return self.cell, reward, False, False, {}

    data = fml.collect(fml.load_game(Uneven), steps=300, policy="random")
    model = fml.TreeModel(extra_sensors={"odd": lambda it: it.values[0] % 2}).fit(data)
    assert [model.start({"s0": n}).predict("1").score for n in range(4)] == [0, 1, 0, 1]
    with pytest.raises(fml.InputError, match="cannot hold"):
        model.save("never.fml")


def test_a_function_adds_a_sensor_to_objects(write_game):
    game = write_game(
        "wall > Immovable; avatar > MovingAvatar",
        "avatar wall > stepBack",
        "w > wall; A > avatar",
        ["wwwww/w A w/w   w/wwwww"],
    )
    sensors = {"row": lambda it: places(it, "avatar")[0][1] // 10}
    model = fml.TreeModel(extra_sensors=sensors).fit(fml.collect(game, steps=300))
    assert any("row held" in name for name in model.tables()["avatar: move"].columns)
    model_state = model.start(game.reset().observe())
    after = model_state.predict("DOWN", "DOWN", "LEFT")
    assert (places(after, "avatar"), after.resources) == ([(10, 20)], {})
    assert fml.MCTS(calls=30).act(model_state) in model_state.action_names


@pytest.mark.parametrize(
    ("estimator", "good"),
    [(DecisionTreeClassifier(), True), (DecisionTreeRegressor(), True), (DummyClassifier(), False)],
)
def test_an_estimator_predicts_in_place_of_the_trees(estimator, good, corridor, fitted):
    crates, of_objects = fitted("crates")
    for game, data in (corridor, fml.collect(corridor, steps=300)), (crates, of_objects.data_):
        model = fml.TreeModel(estimator=estimator).fit(data)
        assert (fml.evaluate(model, game, steps=40).exact.model.value > 0.9) == good


def test_a_regressor_predicts_real_changes_and_tables_show_them():
    data = fml.collect(fml.load_game("CartPole-v1"), steps=300)
    model = fml.TreeModel(estimator=LinearRegression()).fit(data)
    after = model.start({"s0": 0, "s1": 1, "s2": 0, "s3": 0}).predict("1")
    assert after.values[:2] == pytest.approx([0.02, 1.195], abs=0.002)
    table = model.tables()["s0"]
    assert table["target"].tolist() == pytest.approx(0.02 * table["s1"], abs=1e-6)


def test_compare_reports_the_counted_calls_and_fails_an_agent_that_needs_more(command, tmp_path):
    (tmp_path / "counted.py").write_text(
        "class Boastful:\n    calls_used = 7\n    def act(self, state): return 'UP'\n"
        "class Modest:\n    calls_used = 0\n    def act(self, state):\n"
        "        for _ in range(3): state.copy().step('UP')\n"
        "        return 'UP'\n"
    )
    line = "compare crates --agent counted:Boastful --agent counted:Modest --levels 0 --episodes 1"
    line = *line.split(), "--workers", 1
    found = json.loads(command(*line, "--calls", 3, "--json").out)["entrants"]
    assert [it["calls_per_move"] for it in found] == [0, 3]
    assert "Reusing 2 stored episodes; 0 are to play." in command(*line, "--calls", 3).err
    short = command(*line, "--calls", 2)
    assert (short.code, "every episode of counted:Modest failed" in short.err) == (2, True)
    assert "more than its 2 calls" in " ".join(short.err.split())
