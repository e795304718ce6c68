"""Vector and grid sensors, and planning on them."""

from functools import partial

import numpy as np
import pandas as pd
import pytest

import fml
from fml.models.arrays.compiled.layout import ACTION, BLOCKS, EQUALS, NEIGHBOUR
from fml.models.arrays.explain import ArrayWords
from fml.models.core.table import Condition, Feature
from fml.models.factored.schema import RawFeature, Target
from support.episodes import entries
from support.models import MODEL_CLASSES
from support.paths import FIXTURES
from support.small_worlds import Corridor, Life
from support.spoiling import edit_model, in_place


def draws(model_state, action, count=2_000):
    twins = [model_state.copy(seed=seed) for seed in range(count)]
    return np.array([(twin.step(action), twin.observe().values)[1] for twin in twins])


def log_of(step, first, count=1_500):
    """One-step episodes from random states."""
    random, rows = np.random.default_rng(0), []
    for number in range(count):
        state, action = first(random), int(random.integers(2))
        after, *ending = step(state, action, random)
        row = {"episode": number, "action": action, "done": any(ending), **state}
        rows.append(row | {f"next_{name}": value for name, value in after.items()})
    return fml.load_dataset(pd.DataFrame(rows))


@pytest.fixture(scope="module")
def slippery():
    game = fml.load_game(partial(Corridor, 0.25))
    return game, fml.collect(game, steps=3_000, policy="random")


@pytest.mark.parametrize("learner", MODEL_CLASSES)
def test_each_learner_gets_probabilities_and_plays(learner, slippery, tmp_path):
    game, data = slippery
    learner().fit(data).save(tmp_path / "m.fml")
    model = fml.load_model(tmp_path / "m.fml")
    cells = draws(model.start({"s0": 3}), "2")
    assert set(cells.ravel()) == {3, 4}
    assert (cells == 4).mean() == pytest.approx(0.75, abs=0.04)
    assert set(fml.play(game, fml.MCTS(), model=model, level=1).actions) == {"2"}
    assert "episode: ends when" in model.explain()


@pytest.mark.parametrize("learner", MODEL_CLASSES)
def test_each_learner_regresses_real_values(learner):
    def step(it, action, random):
        speed = it["v"] + (0.5 if action else -0.2) - 0.1 * it["x"] * it["v"]
        return ({"x": it["x"] + 0.1 * it["v"], "v": 0.0 if it["x"] > 0.8 else speed},)

    train, test = log_of(step, lambda random: {"x": random.random(), "v": random.normal()}).split()
    model = learner().fit(train)
    assert "x: changes by 0.1 * v," in model.explain()
    assert model.start({"x": 0.5, "v": 1}).predict("1").values == pytest.approx([0.6, 1.45])
    assert model.start({"x": 0.9, "v": 1}).predict("1").sensors["v"] == 0
    figures = fml.evaluate(model, test)
    assert figures.exact is None
    x, v = (it.error for it in figures.sensors)
    assert (x.model < 1e-9, v.model < 0.02, v.nothing_changes > 0.3) == (True, True, True)


def test_noise_is_sampled_and_a_joint_slip_stays_joint():
    def step(it, action, random):
        slip = int(random.integers(2))
        return (
            {"x": it["x"] + slip, "y": it["y"] + 1 - slip, "z": it["z"] + random.normal(1, 0.5)},
        )

    data = log_of(step, lambda r: {"x": r.integers(9), "y": r.integers(9), "z": r.random()})
    model_state = fml.TreeModel().fit(data).start({"x": 4, "y": 4, "z": 0.5})
    x, y, z = draws(model_state, "0").T
    assert set(x + y) == {9}
    assert (z.mean(), z.std()) == pytest.approx((1.5, 0.5), abs=0.06)


def test_an_ending_behind_an_oblique_boundary():
    def step(it, action, random):
        return it | {"x": it["x"] + 0.01}, it["x"] + it["y"] * it["z"] > 1.2

    train, test = log_of(step, lambda r: dict(zip("xyz", r.random(3), strict=True)), 3_000).split()
    found = fml.evaluate(fml.TreeModel().fit(train), test).endings.any
    assert min(found.precision.value, found.recall.value) > 0.9


@pytest.mark.parametrize(
    ("learner", "wraps"), [*((it, False) for it in MODEL_CLASSES), (fml.TreeModel, True)]
)
def test_life_is_learned_exactly_and_carries_to_a_larger_board(learner, wraps):
    small, large = (fml.load_game(partial(Life, size, wraps), max_ticks=10) for size in (10, 30))
    model = learner().fit(fml.collect(small, steps=60))
    figures = fml.evaluate(model, large, steps=30)
    assert figures.exact.model.value == figures.exact_at_10.model.value == 1
    assert figures.cell_accuracy.nothing_changes.value < 0.9


def test_minigrid_is_learned_small_and_played_large():
    small, large = (fml.load_game(f"MiniGrid-Empty-{n}x{n}-v0", win="reward>0") for n in (5, 8))
    model = fml.TreeModel().fit(fml.collect(small, steps=900))
    assert "agent facing up: becomes agent facing left when the action is 0" in model.explain()
    assert fml.play(large, fml.MCTS(), model=model, level=1).won


@pytest.mark.slow
def test_local_sensors_read_a_vgdl_game_as_cells(fitted, tmp_path):
    game, staged = fitted("crates")
    fml.TreeModel(sensors="local").fit(staged.data_).save(tmp_path / "m.fml")
    model, state = fml.load_model(tmp_path / "m.fml"), game.reset(3)
    model_state = model.start(state.observe())
    for action in ("DOWN", "RIGHT", "USE", "UP"):
        predicted = model_state.predict(action)
        state.step(action)
        assert entries(predicted) == entries(state.observe())
        model_state.follow(action, state.observe())
    figures = fml.evaluate(model, game, steps=200)
    assert figures.exact.model.value > 0.9 > figures.exact.nothing_changes.value
    assert fml.MCTS().act(model_state) in state.observe().actions


def test_a_far_goal_among_real_values_is_reached():
    game = fml.load_game("MountainCar-v0", win="terminated")

    class Rocking:
        def act(self, state):
            seen = state.observe()
            return 1 if seen.tick % 7 == 0 else 2 * int(seen.values[1] > 0)

    model = fml.TreeModel().fit(fml.collect(game, steps=2_000, policy=Rocking))
    first, again = (fml.play(game, fml.MCTS(), model=model, level=1) for _ in range(2))
    assert first.won
    assert first == again


@pytest.mark.parametrize(
    "planner", ["rhea", "bestfirst", "olets", "maastcts2", "mcts,value_search=false"]
)
def test_every_planner_searches_values(planner):
    game = fml.load_game(Corridor, max_ticks=40, win="terminated")
    model = fml.TreeModel().fit(fml.collect(game, steps=300))
    for on in (model, None):
        assert fml.play(game, f"{planner},calls=300", model=on).won


def test_a_costly_ending_is_not_taken_for_a_way_out():
    rows = [(n, a, 0.5, 0.5, (0, -10, -50)[a], a == 2) for n in range(30) for a in [n % 3]]
    table = pd.DataFrame(rows, columns=["episode", "action", "x", "next_x", "reward", "done"])
    model_state = fml.TreeModel().fit(fml.load_dataset(table)).start({"x": 0.5})
    assert {fml.MCTS(seed=seed).act(model_state) for seed in range(10)} == {"0"}


def test_learning_while_playing_and_the_network(slippery):
    game, data = slippery
    model = fml.BayesNetModel().fit(fml.Dataset(data.episodes[:5]))
    before, result = len(model.data_), fml.play(game, fml.MCTS(calls=100), model=model, learn=True)
    assert len(model.data_) == before + result.ticks
    assert model.network("s0").check_model()


def test_a_model_refuses_another_kind_of_world(slippery, fitted):
    game, data = slippery
    crates, of_objects = fitted("crates")
    with pytest.raises(fml.InputError, match="fitted on values"):
        fml.play(crates, "mcts", model=fml.TreeModel().fit(data))
    with pytest.raises(fml.InputError, match="fitted on objects"):
        fml.play(game, "mcts", model=of_objects)
    with pytest.raises(fml.InputError, match="keep the two apart"):
        of_objects.update(data)


@pytest.mark.parametrize(
    "edit",
    [
        lambda it: it["schema"]["questions"][0]["inputs"][0].__setitem__(0, 2_000),
        lambda it: it["schema"]["questions"][0]["inputs"][0].__setitem__(0, 2**20),
        lambda it: it["schema"]["questions"][0]["inputs"][0].__setitem__(1, 4),
        lambda it: it["schema"]["questions"][0].update(trend=[[1.0, [0] * 7]]),
        lambda it: it["schema"]["questions"][0].update(target=1),
        lambda it: it["schema"]["questions"][0].update(trend=[[1.0, [999]]]),
        lambda it: it["schema"]["questions"][0].update(answers=[]),
        lambda it: it["schema"].update(whole=[]),
        lambda it: it["trees"].pop(),
        lambda it: it["schema"]["questions"][0]["inputs"][0].__setitem__(0, NEIGHBOUR),
    ],
)
def test_an_edited_model_is_refused(edit, slippery, tmp_path):
    fml.TreeModel().fit(slippery[1]).save(tmp_path / "m.fml")
    edit_model(tmp_path / "m.fml", tmp_path / "e.fml", in_place(lambda it: edit(it["fitted"])))
    with pytest.raises(fml.InputError, match="damaged model"):
        fml.load_model(tmp_path / "e.fml")


def test_a_reward_stays_within_the_range_of_training():
    x = np.random.default_rng(0).uniform(0, 10, 300)
    log = pd.DataFrame({"episode": range(300), "action": 0, "x": x, "next_x": x, "reward": 3 * x})
    model = fml.TreeModel().fit(fml.load_dataset(log))
    rewards = [model.start({"x": it}).predict("0").score for it in (-1e3, 5, 1e3)]
    assert rewards == pytest.approx([3 * x.min(), 15, 3 * x.max()])


def test_conditions_that_leave_one_value_name_it():
    model = fml.load_model(FIXTURES / "values-2.fml")
    schema = model.dynamics_.schema
    actions = [RawFeature(ACTION, EQUALS, it) for it in range(len(schema.space.actions))]
    words = ArrayWords(schema, Target(0, [*actions, RawFeature(BLOCKS)], []))
    others = [Condition(Feature(it), 0.5, False) for it in range(1, len(actions))]
    both = [Condition(Feature(len(actions)), *it) for it in ((6.5, True), (7.5, False))]
    assert words.all_of(others + both) == f"the action is {schema.space.actions[0]} and s0 is 7"
