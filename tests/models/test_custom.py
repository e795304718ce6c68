"""Models with custom sensors and estimators."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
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


@pytest.mark.parametrize("scale", [1, 1e-9, -3])
def test_a_real_sensor_of_objects_decides_a_rule(scale, write_game):
    """Some cells pay, by a depth from 0 to 0.5 that nothing else shows."""
    level = "wwwwwww/w     w/w  A  w/w     w/wwwwwww"
    game = write_game(
        "wall > Immovable; avatar > MovingAvatar",
        "avatar wall > stepBack",
        "w > wall; A > avatar",
        [level],
    )
    depths = np.random.default_rng(0).permutation(15).reshape(5, 3) / 30

    def depth(seen):
        ((x, y),) = places(seen, "avatar")
        return depths[x // 10 - 1, y // 10 - 1]

    def paid(episode):
        scores = np.cumsum([depth(it) > 0.25 and it.tick > 0 for it in episode.observations()])
        frames = zip(episode.frames, scores.tolist(), strict=True)
        return replace(episode, frames=[it._replace(score=score) for it, score in frames])

    played = fml.collect(game, steps=2_000, policy="random")
    data = fml.Dataset(list(map(paid, played.episodes)))
    model = fml.TreeModel(extra_sensors={"depth": lambda it: scale * depth(it)}).fit(data)
    side = "above" if scale > 0 else "at most"
    assert f"the depth held is {side} {0.25 * scale:g} " in model.explain()
    for seen, after in pairwise(data.episodes[0].observations()):
        guess = model.start(seen).predict(after.last_action)
        assert (places(guess, "avatar"), guess.score) == (places(after, "avatar"), after.score)


def test_a_repair_does_not_round_a_sensor_that_was_whole_so_far(write_game):
    game = write_game(
        "wall > Immovable; avatar > MovingAvatar",
        "avatar wall > stepBack",
        "w > wall; A > avatar",
        ["wwwww/w A w/wwwww"],
    )
    data, reading = fml.collect(game, steps=180, policy="random"), [0.0]
    repairer = fml.TreeModel(extra_sensors={"wind": lambda it: reading[0]}).repairer("objects")
    repairer.fit(fml.Dataset(data.episodes[:1]))
    assert repairer.repair(fml.Dataset(data.episodes[:2])) is not None
    reading[0] = 0.3
    assert repairer.repair(data) is None
