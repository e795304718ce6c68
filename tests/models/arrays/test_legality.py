"""Datasets keep the legal actions, and models learn them."""

import warnings
from dataclasses import replace
from functools import cache, partial
from itertools import pairwise

import gymnasium
import numpy as np
import pyarrow.parquet as pq
import pytest
from gymnasium import spaces

import fml
from fml.agents.learning.playing import play_learning
from support.masked_world import Masked
from support.models import MODEL_CLASSES
from support.paths import FIXTURES
from support.small_worlds import TAXI, Corridor
from support.spoiling import edit_model, in_place

MOVES = (0, -1), (0, 1), (-1, 0), (1, 0)


class Maze(gymnasium.Env):
    """Shows walls as 1, and the agent as 2 or, after a move up or down, as 3."""

    action_space = spaces.Discrete(4)

    def __init__(self, size):
        self.observation_space = spaces.Box(0, 3, (size, size), np.int64)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        inner = self.np_random.random(np.subtract(self.observation_space.shape, 2)) < 0.25
        self.walls, self.place = np.pad(inner, 1, constant_values=True), (2, 2)
        self.walls[2, 2:4] = False
        return self.show(2)

    def step(self, action):
        self.place = tuple(np.add(self.place, MOVES[action]))
        assert not self.walls[self.place]
        grid, info = self.show(2 + action // 2)
        return grid, 0, False, False, info

    def show(self, agent):
        grid = self.walls.astype(np.int64)
        grid[self.place] = agent
        mask = [not self.walls[tuple(np.add(self.place, it))] for it in MOVES]
        return grid, {"action_mask": np.array(mask, np.int8)}


class Board(gymnasium.Env):
    """Each action marks its cell, if that is free."""

    action_space, observation_space = spaces.Discrete(9), spaces.Box(0, 1, (3, 3), np.int64)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.grid = np.zeros((3, 3), np.int64)
        return self.grid.copy(), {"action_mask": 1 - self.grid.ravel()}

    def step(self, action):
        self.grid.flat[action] = 1
        info = {"action_mask": 1 - self.grid.ravel()}
        return self.grid.copy(), 0, self.grid.sum() == 7, False, info


class Shop(gymnasium.Env):
    """Work for a real amount, buy for 3, or sell what was bought."""

    action_space, observation_space = spaces.Discrete(3), spaces.Box(0, 999, (2,), np.float64)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.held = np.array([self.np_random.uniform(0, 4), 0])
        return self.show()

    def step(self, action):
        self.held = self.held + [(0.7, 0), (-3, 1), (1, -1)][action]
        held, info = self.show()
        return held, action == 2, False, False, info

    def show(self):
        return self.held, {"action_mask": np.array([1, *(self.held >= (3, 1))], np.int8)}


@cache
def data_of(world, steps=600):
    return fml.collect(fml.load_game(world, max_ticks=20), steps=steps, policy="random")


def mistakes(model, data):
    """Count the steps after which the model offers other actions than the world did."""
    count = 0
    for episode in data.episodes:
        frames = list(episode.observations())
        for before, after in pairwise(frames[:-1]):
            count += model.start(before).predict(after.last_action).actions != after.actions
    return count


def test_a_dataset_keeps_the_legal_actions_only_where_they_vary(tmp_path):
    for name, data in ("masked", data_of(Masked)), ("plain", data_of(Corridor)):
        data.save(tmp_path / name)
        (file,) = (tmp_path / name).glob("frames/*")
        assert ("legal" in pq.read_schema(file).names) == (name == "masked")
    for episode in fml.load_dataset(tmp_path / "masked").episodes:
        for seen in list(episode.observations())[:-1]:
            assert seen.actions == tuple(map(str, np.flatnonzero(Masked.mask(seen.values[0]))))


def test_episodes_with_and_without_masks_share_a_file(tmp_path):
    first, second = data_of(Masked).episodes[:2]
    fml.Dataset([replace(first, legal=None), second]).save(tmp_path)
    without, masked = fml.load_dataset(tmp_path).episodes
    assert (without.legal, masked.legal.tolist()) == (None, second.legal.tolist())


def test_a_stored_mask_of_an_unknown_action_is_refused(tmp_path):
    episode = data_of(Masked).episodes[0]
    fml.Dataset([replace(episode, legal=episode.legal | 8)]).save(tmp_path)
    with pytest.raises(fml.InputError, match="a legal action is unknown"):
        fml.load_dataset(tmp_path)


@pytest.mark.parametrize("learner", MODEL_CLASSES)
def test_every_learner_learns_the_legal_actions(learner, tmp_path):
    learner().fit(data_of(Masked)).save(tmp_path / "m.fml")
    model = fml.load_model(tmp_path / "m.fml")
    assert mistakes(model, data_of(Masked, 100)) == 0
    assert [model.start({"s0": it}).observe().actions for it in (0, 4)] == [("1", "2"), ("0", "2")]


def test_legality_that_depends_on_several_sensors_is_learned_and_explained():
    model = fml.TreeModel().fit(data_of(Shop))
    offered = [
        model.start({"s0": a, "s1": b}).observe().actions for a, b in ((1, 0), (5, 0), (2, 1))
    ]
    assert offered == [("0",), ("0", "1"), ("0", "2")]
    assert model.start({"s0": 3.5, "s1": 0}).predict("1").actions == ("0", "2")
    assert "action 2: is illegal when s1 is 0" in str(model.explain())
    assert "action 2" in model.tables()


def test_legality_round_an_agent_carries_over_to_a_larger_board():
    model = fml.TreeModel().fit(data_of(partial(Maze, 7), 1_500))
    assert mistakes(model, data_of(partial(Maze, 11), 200)) == 0
    assert "action 0: is illegal when 0 is not left of 2 or 3" in str(model.explain())


def test_legality_may_depend_on_a_cell_of_a_small_board():
    model = fml.TreeModel().fit(data_of(Board))
    seen = fml.Observation(grid=np.array([[1, 0, 1], [0, 1, 1], [1, 1, 0]]))
    assert model.start(seen).observe().actions == ("1", "3", "8")
    assert "action 5: is illegal when the cell in row 1 and column 2 is" in str(model.explain())


def test_legality_may_depend_on_custom_sensors():
    rest = {"rest": lambda seen: seen.values[0] % 3}
    model = fml.TreeModel(extra_sensors=rest).fit(data_of(Masked))
    assert "is illegal when rest is" in str(model.explain())
    assert mistakes(model, data_of(Masked, 100)) == 0


def test_an_illegal_action_changes_nothing_and_earns_nothing():
    state = fml.TreeModel().fit(data_of(Masked)).start({"s0": 2})
    state.step("2")
    seen = state.observe()
    assert (seen.values[0], seen.score, seen.tick, seen.actions) == (2, 0, 1, ("0", "1"))
    assert state.evidence == 0


def test_a_model_as_an_environment_has_masks():
    env = fml.to_gymnasium(fml.TreeModel().fit(data_of(Masked)))
    cell, info = env.reset(seed=0)
    for _ in range(12):
        assert info["action_mask"].tolist() == Masked.mask(np.ravel(cell)[0]).tolist()
        cell, *_, info = env.step(env.action_space.sample(info["action_mask"]))


def test_data_from_a_source_without_masks_does_not_unteach_them():
    old = fml.Dataset(replace(it, legal=None) for it in data_of(Masked).episodes)
    model = fml.TreeModel().fit(old)
    assert model.start({"s0": 0}).observe().actions == ("0", "1", "2")
    assert mistakes(model.update(data_of(Masked, 100)), data_of(Masked, 200)) == 0


def test_a_model_that_bars_an_unknown_action_is_refused(tmp_path):
    fml.TreeModel().fit(data_of(Masked)).save(path := tmp_path / "m.fml")
    edit_model(path, path, in_place(lambda it: it["fitted"]["schema"].update(barred=[3])))
    with pytest.raises(fml.InputError, match="an action or a symbol is unknown"):
        fml.load_model(path)


@pytest.mark.filterwarnings("error")
def test_stored_masks_and_models_with_sensors_version_2():
    """Raising a representation's version refits these with a warning, and calls for new ones."""
    values, grid = (fml.load_model(FIXTURES / f"{it}-2.fml") for it in ("values", "grid"))
    assert values.start({"s0": 0}).observe().actions == ("1", "2")
    assert mistakes(values, fml.load_dataset(FIXTURES / "masks-1")) == 0
    assert mistakes(grid, data_of(partial(Maze, 11), 200)) == 0


def test_minari_brings_its_masks(tmp_path, monkeypatch):
    import minari
    from minari.data_collector import EpisodeBuffer

    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    episode = EpisodeBuffer(
        observations=[0, 2, 3],
        actions=[1, 0],
        rewards=[1, 0],
        terminations=[False, False],
        truncations=[False, True],
        infos={"action_mask": np.array(list(map(Masked.mask, (0, 2, 3))))},
    )
    kinds = {"observation_space": Masked.observation_space, "action_space": Masked.action_space}
    with warnings.catch_warnings(action="ignore"):
        source = minari.create_dataset_from_buffers("masked-v0", [episode], **kinds)
    (found,) = fml.load_dataset(source).episodes
    assert [it.actions for it in found.observations()] == [("1", "2"), ("0", "1"), ("1", "2")]


@pytest.mark.slow
def test_learning_in_play_does_not_get_stuck_in_taxi():
    """This model holds that any drop-off may end the episode, so no one failure surprises it."""
    game = fml.load_game(TAXI)
    agent = fml.LearningAgent(model=fml.TreeModel().fit(fml.collect(game, steps=5_000)))
    played = [play_learning(game, agent, 1, seed) for seed in range(10)]
    assert max(it.ticks for it in played) < 200  # every passenger arrives
    assert sorted(it.score for it in played[5:])[1] > 0
