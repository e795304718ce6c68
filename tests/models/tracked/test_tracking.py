"""Objects from grids."""

from functools import cache, partial
from itertools import pairwise

import gymnasium
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fml
from fml.models.arrays.state import ArrayDynamics
from fml.models.tracked.discovery import discover
from fml.models.tracked.episodes import tracked
from fml.models.tracked.matching import match
from fml.models.tracked.schema import Layer, TrackedType, Tracking
from fml.models.tracked.state import TrackedDynamics
from fml.models.tracked.tracker import Tracker
from fml_engine.contract.space import Space
from support.arcade import Catch, Rover
from support.models import MODEL_CLASSES
from support.paths import FIXTURES
from support.small_worlds import Life
from support.spoiling import edit_model, in_place

pytestmark = pytest.mark.filterwarnings("ignore:.*never seen in training")


@cache
def world(name):
    factory = {"catch": Catch, "sticky": partial(Catch, sticky=0.15), "rover": Rover}[name]
    game = fml.load_game(factory, max_ticks=100)
    return game, fml.collect(game, steps=3_000, policy="random")


@cache
def model_of(name):
    return fml.TreeModel(sensors="objects").fit(world(name)[1])


def test_the_avatar_and_the_actions_are_found_whatever_their_order():
    tracking = discover(world("catch")[1].episodes)
    assert {it.name: it.category for it in tracking.types} == {
        "ball": "npc",
        "lamp": "portal",
        "paddle": "avatar",
    }
    assert tracking.labels[:5] == ("wait", "(none 1)", "west", "(none 3)", "east")
    assert tracking.stickiness == 0


def test_sticky_actions_are_measured_and_drawn():
    game, model = world("sticky")[0], model_of("sticky")
    assert model.dynamics_.schema.tracking.stickiness == pytest.approx(0.15, abs=0.04)
    state = model.start(game.reset().observe())
    stuck = 0
    for seed in range(400):
        twin = state.copy(seed=seed)
        twin.step("0")
        stuck += bool(twin.observe().grid[6, 2] & 4)
    assert stuck / 400 == pytest.approx(0.15, abs=0.07)
    assert state.predict("0").grid[6, 3] == 4


def test_symbols_that_turn_into_each_other_are_one_type_that_hides_what_it_is_on():
    game, model = world("rover")[0], model_of("rover")
    tracking = model.dynamics_.schema.tracking
    assert [(it.name, it.heading) for it in tracking.types if it.moves] == [("rover", "layer")]
    assert fml.evaluate(model, game, steps=400).exact.model.value == 1
    assert not any(it.startswith("carpet") for it in model.explain().splitlines())
    played = [fml.play(game, "mcts", model=model, level=1, seed=seed) for seed in range(4)]
    assert [(it.score, it.ticks < 16, it.outcome) for it in played] == [(1, True, None)] * 4


def test_the_data_chooses_objects_for_an_arcade_game_and_the_planner_then_catches_the_balls():
    game, data = world("catch")
    model = fml.TreeModel().fit(data)
    assert isinstance(model.dynamics_, TrackedDynamics)
    assert isinstance(fml.TreeModel(sensors="local").fit(data).dynamics_, ArrayDynamics)
    assert [fml.play(game, "mcts", model=model, level=1, seed=it).score for it in (0, 1)] == [8, 8]
    assert "ball: moves 1 cell down" in model.explain()


def test_life_keeps_its_cells_and_values_have_no_objects(corridor):
    data = fml.collect(fml.load_game(Life, max_ticks=20), steps=600, policy="random")
    assert isinstance(fml.TreeModel().fit(data).dynamics_, ArrayDynamics)
    with pytest.raises(fml.InputError, match="shows values"):
        fml.TreeModel(sensors="objects").fit(fml.collect(corridor, steps=20))


def test_an_ending_without_an_outcome_is_predicted_without_one():
    game, model = world("catch")[0], model_of("catch")
    endings = fml.evaluate(model, game, steps=300).endings.any
    assert (endings.precision.value, endings.recall.value) == (1, 1)
    episode = next(it for it in model.data_.episodes if it.terminated)
    *earlier, last = episode.observations()
    state = model.start(earlier[0])
    for seen in earlier[1:]:
        state.follow(seen.last_action, seen)
        assert np.array_equal(state.observe().grid, seen.grid)
    guess = state.predict(last.last_action)
    assert (guess.done, guess.outcome, guess.tick) == (True, None, last.tick)


@pytest.mark.slow
@pytest.mark.parametrize("learner", MODEL_CLASSES[1:])
def test_every_learner_learns_tracked_objects(learner):
    game, data = world("rover")
    model = learner(sensors="objects").fit(data)
    assert fml.evaluate(model, game, steps=300).exact.model.value > 0.97


@pytest.mark.slow
def test_a_learning_agent_tracks_objects(tmp_path):
    (learned,) = fml.learn(
        world("catch")[0], steps=790, calls=300, learner="tree,sensors=objects", out=tmp_path
    )
    assert learned.standings[learned.runs[0].agent].last_return >= 6


def test_a_saved_model_plays_alike_and_a_damaged_one_is_refused(tmp_path):
    game, model = world("rover")[0], model_of("rover")
    model.save(tmp_path / "a.fml")
    loaded = fml.load_model(tmp_path / "a.fml")
    assert loaded.explain() == model.explain()
    assert fml.play(game, "mcts", model=loaded) == fml.play(game, "mcts", model=model)
    env = fml.to_gymnasium(loaded)
    assert (env.observation_space.shape, env.action_space.n) == ((7, 7), 7)
    edit_model(
        tmp_path / "a.fml",
        tmp_path / "a.fml",
        in_place(lambda it: it["fitted"]["schema"]["tracking"]["types"].pop()),
    )
    with pytest.raises(fml.InputError, match="tracking is malformed"):
        fml.load_model(tmp_path / "a.fml")


def test_the_environment_of_a_model_takes_the_actions_of_the_real_one():
    env = fml.to_gymnasium(model_of("catch"))
    for action, column in enumerate((3, 2, 1)):
        env.reset(seed=0)
        assert env.step(action)[0][6, column, 2]


def test_model_of_tracks_version_1():
    model = fml.load_model(FIXTURES / "tracks-1.fml")
    assert model.start(world("catch")[0].reset().observe()).predict("2").grid[6, 1] == 4


def test_names_come_from_the_environment():
    class Wrapped(Catch):
        def __init__(self):
            super().__init__(named=False)
            self.game = type("Game", (), {"channels": {"c": 2, "a": 0, "b": 1}})()

        def get_action_meanings(self):
            return ["R", "N", "L"]

    plain, wrapped = (
        fml.load_game(it).reset().observe().space for it in (partial(Catch, named=False), Wrapped)
    )
    assert (plain.channels[2], plain.meanings) == ("channel 2", {})
    assert (wrapped.channels, wrapped.meanings["2"]) == (("a", "b", "c"), "L")
    with pytest.raises(fml.InputError, match="metadata has channels"):
        fml.load_game(
            type(
                "Bad",
                (Catch,),
                {"metadata": {"channels": ["a"] * 3}, "__init__": lambda self: None},
            )
        )


def test_a_row_of_like_things_shifts_as_a_whole():
    plain, wrapping = TrackedType("a"), TrackedType("b", wraps=True)
    assert match([1, 2, 3, 5], [(0, 0)] * 4, [2, 3, 4, 6], (3, 9), plain) == {
        1: 2,
        2: 3,
        3: 4,
        5: 6,
    }
    assert match([8], [(1, 0)], [0], (3, 9), plain) == {}
    assert match([8, 13], [(1, 0)] * 2, [0, 14], (3, 9), wrapping) == {8: 0, 13: 14}


@given(st.sampled_from(["catch", "rover"]), st.integers(0, 2**32))
def test_whatever_is_shown_is_drawn_again(name, seed):
    model, rng = model_of(name), np.random.default_rng(seed)
    grids = rng.integers(8, size=(5, 4, 6)) * (rng.random((5, 4, 6)) < 0.4)
    tracker = Tracker(model.dynamics_.schema.tracking, grids[0])
    state = model.start(fml.Observation(grid=grids[0]))
    for tick, grid in enumerate(grids, 1):
        tracker.step(grid, 0)
        state.follow("1", fml.Observation(grid=grid, tick=tick))
        assert np.array_equal(state.observe().grid, grid)
        assert len(set(tracker.objects["id"])) == len(tracker.objects)


def test_two_looks_of_one_type_in_a_cell_are_one_object():
    layers = [Layer("a", 1, 1, 0, (1, 0)), Layer("b", 2, 2, 0, (-1, 0))]
    tracking = Tracking(Space(("0",), channels=("a", "b")), layers, [TrackedType("t", moves=True)])
    grids = np.random.default_rng(0).integers(4, size=(30, 3, 4))
    tracker = Tracker(tracking, grids[0])
    for grid in grids:
        tracker.step(grid, 0)
        assert sorted(tracker.tracks[0]) == np.flatnonzero(grid).tolist()


class Shuffled(gymnasium.Wrapper):
    """One of our games as bare channels, which like its actions are in another order."""

    def __init__(self, name):
        super().__init__(fml.to_gymnasium(fml.load_game(name), levels=[0], max_ticks=200))
        rng = np.random.default_rng(1)
        self.order = rng.permutation(self.observation_space.shape[2])
        self.buttons = rng.permutation(self.action_space.n)

    def reset(self, **options):
        board, _ = self.env.reset(**options)
        return board[..., self.order], {}

    def step(self, action):
        board, *rest, _ = self.env.step(self.buttons[action])
        return board[..., self.order], *rest, {}


def test_the_tracks_of_one_of_our_games_are_recovered():
    game = fml.load_game(partial(Shuffled, "crates"))
    data, env = fml.collect(game, steps=2_000, policy="random"), Shuffled("crates")
    tracking = discover(data.episodes)
    real = {f"channel {at}": env.unwrapped.channels[it] for at, it in enumerate(env.order)}
    categories = {real[it.name]: it.category for it in tracking.types}
    assert (categories["avatar"], categories["crate"], categories["wall"]) == (
        "avatar",
        "movable",
        "static",
    )
    buttons = [env.unwrapped.action_names[env.buttons[int(it)]] for it in tracking.actions[1:5]]
    assert buttons == ["UP", "LEFT", "DOWN", "RIGHT"]
    for before, after in pairwise(tracked(tracking, data.episodes[0]).observations()):
        assert set(after.objects["id"]) <= set(before.objects["id"]) or after.score != before.score
