"""Models with custom sensors and estimators."""

import pytest
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LinearRegression
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import fml
from support.episodes import places
from support.small_worlds import Corridor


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
