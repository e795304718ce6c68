"""Trails, bounces, unseen places, and values beside a grid."""

import json
from functools import cache
from itertools import pairwise

import gymnasium
import minari
import numpy as np
import pandas as pd
import pytest
from gymnasium import spaces
from gymnasium.utils.env_checker import check_env
from gymnasium.wrappers import TransformObservation
from hypothesis import given
from hypothesis import strategies as st

import fml
from fml.evaluation.objects.scorer import score_objects
from fml.evaluation.tally import HeldOut
from fml.models.tracked.matching import match
from fml.models.tracked.schema import TrackedType
from fml.models.views import object_view
from support.arcade import Catch, Crossing, Squash
from support.small_worlds import Showing

pytestmark = pytest.mark.filterwarnings("ignore:.*never seen in training")


@cache
def world(factory):
    game = fml.load_game(factory, max_ticks=60)
    return game, fml.TreeModel().fit(fml.collect(game, steps=4_000, policy="random"))


def test_a_trail_is_the_heading_of_a_ball_that_bounces():
    game, model = world(Squash)
    (ball,) = (it for it in model.dynamics_.schema.tracking.types if it.name == "ball")
    assert (ball.heading, ball.bounces) == ("marker", True)
    assert "trail" not in model.explain()
    assert "ball: turns back vertically when" in model.explain()
    assert fml.evaluate(model, game, steps=500).exact.model.value > 0.97
    assert not any(
        fml.play(game, "mcts", model=model, level=1, seed=it).ticks < 60 for it in (0, 1)
    )


def test_leaps_show_a_start_and_a_finish_and_the_values_beside_a_grid_are_resources():
    game, model = world(Crossing)
    places = {it.name: it.places for it in model.dynamics_.schema.tracking.types if it.places}
    assert places == {"start": [(6, 2)], "finish": [(0, 2)]}
    assert "score: +1 when the avatar touches finish" in model.explain()
    state = game.reset()
    assert state.observe().resources == {"battery": 1}
    assert model.start(state.observe()).predict("2", "1").resources == {
        "battery": pytest.approx(0.9)
    }
    assert fml.evaluate(model, game, steps=500).exact.model.value > 0.97
    planner = fml.MCTS()
    assert fml.play(game, planner, model=model, level=1).score >= 6
    assert planner.algorithm == "beam search"


def test_a_wrong_resource_is_not_exact():
    game, model = world(Crossing)
    test = fml.collect(game, levels=[1], steps=100, policy="random")
    for episode in test.episodes:
        episode.resources["battery"] = np.arange(len(episode) + 1.0)
    assert fml.evaluate(model, test).exact.model.value == 0


@pytest.mark.parametrize("factory", [Squash, Crossing])
def test_a_model_keeps_the_spaces_of_its_environment(factory, tmp_path):
    (game, model), real = world(factory), factory()
    model.save(tmp_path / "a.fml")
    dream = fml.to_gymnasium(fml.load_model(tmp_path / "a.fml"))
    assert (dream.observation_space, dream.action_space) == (
        real.observation_space,
        real.action_space,
    )
    check_env(dream, skip_render_check=True)
    guess = model.start(game.reset(0, 5).observe()).predict("2").to_gymnasium()
    real.reset(seed=5)
    flat = (spaces.flatten(real.observation_space, it) for it in (guess, real.step(2)[0]))
    assert np.allclose(*flat)


BOARDS = st.sampled_from(
    [
        spaces.Box(-3, 4, (4, 5), np.int16),
        spaces.Box(np.tile([1, 0, 5], (4, 4, 1)), np.tile([3, 0, 9], (4, 4, 1)), dtype=np.uint8),
        spaces.Box(0, 1, (2, 5, 6), bool),
        spaces.MultiDiscrete(np.full((3, 4), 5), start=np.full((3, 4), -1)),
        spaces.Box(0, 9, (5, 5, 1), np.int64),
    ]
)
VALUES = st.sampled_from(
    [spaces.Discrete(4, start=-1), spaces.Box(-np.inf, 2, (2, 2)), spaces.MultiBinary(3)]
)


@given(BOARDS, st.dictionaries(st.sampled_from("abz"), VALUES), st.integers(0, 99))
def test_any_grid_is_shown_again_as_it_was(board, values, seed):
    space = spaces.Dict(values | {"m": board}) if values else board
    game = fml.load_game(lambda: Showing(space))
    shown, real = game.reset(0, seed).observe().to_gymnasium(), Showing(space).reset(seed=seed)[0]
    assert np.array_equal(*(spaces.flatten(space, it) for it in (shown, real)))
    assert fml.to_gymnasium(game).observation_space == space


@pytest.mark.parametrize("axes", [(0, 1, 2), (2, 0, 1)])
def test_play_tells_the_channels_of_a_board_with_fewer_rows_than_channels(axes):
    shape = np.take((7, 8, 9) if axes[0] == 0 else (7, 8, 3), axes)

    def widened(board):
        wide = np.pad(board, [(0, 0), (0, 2), (0, 6 * (axes[0] == 0))])
        return wide.transpose(axes)

    game = fml.load_game(
        lambda: TransformObservation(Catch(named=False), widened, spaces.Box(0, 1, shape, bool))
    )
    assert game.reset().observe().grid.shape == (7, 8)


def test_a_formation_that_loses_a_member_as_it_moves_keeps_the_others():
    pairs = match([1, 2, 3, 4], [(1, 0)] * 4, [2, 4, 5], (3, 9), TrackedType("a"))
    assert pairs == {1: 2, 3: 4, 4: 5}


def same_play(first, second):
    assert len(first.episodes) == len(second.episodes)
    for ours, theirs in zip(first.episodes, second.episodes, strict=True):
        for a, b in zip(ours.observations(), theirs.observations(), strict=True):
            assert np.array_equal(a.grid, b.grid)
            assert (a.score, a.done, a.resources) == (b.score, b.done, pytest.approx(b.resources))


@pytest.mark.parametrize("form", ["frame", "csv", "parquet", "folder"])
def test_grids_and_resources_come_back_from_a_log_or_a_folder(form, tmp_path):
    data = fml.Dataset(world(Crossing)[1].data_.episodes[:3])
    source, path = data.to_frame(), tmp_path / f"log.{form}"
    if form == "csv":
        source.to_csv(path)
    elif form == "parquet":
        lists = {it: source[it].map(np.ndarray.tolist) for it in ("grid", "next_grid")}
        source.assign(**lists).to_parquet(path)
    elif form == "folder":
        data.save(path)
    same_play(data, fml.load_dataset(source if form == "frame" else path))


def log_of(factory, episodes):
    rows, env, rng = [], factory(), np.random.default_rng(0)
    for episode in range(episodes):
        board, done = env.reset(seed=episode)[0], False
        while not done:
            after, reward, done, *_ = env.step(action := int(rng.integers(3)))
            rows.append(
                (
                    episode,
                    json.dumps(board.tolist()),
                    action,
                    reward,
                    done,
                    json.dumps(after.tolist()),
                )
            )
            board = after
    return pd.DataFrame(
        rows, columns=["episode", "Board", "action", "reward", "done", "next_Board"]
    )


def test_a_log_of_channels_is_named_and_gives_a_model_that_plays_the_environment():
    data = fml.load_dataset(log_of(Catch, 150))
    model = fml.TreeModel().fit(
        data.named(channels=["ball", "lamp", "paddle"], actions={0: "east"})
    )
    assert "ball: moves 1 cell down" in model.explain()
    assert fml.play(fml.load_game(Catch, max_ticks=50), "mcts", model=model).score == 4
    for names in {"channels": list("abcd")}, {"actions": "left"}, {"symbols": ["a"]}:
        with pytest.raises(fml.InputError):
            data.named(**names)


@pytest.mark.parametrize(
    "write", [repr, str, lambda it: str(it.tolist()).translate({91: 40, 93: 41})]
)
def test_channels_come_back_from_a_log_however_they_were_printed(write):
    data = fml.collect(fml.load_game(Catch), steps=30, policy="random")
    log = data.to_frame()
    read = fml.load_dataset(log.assign(grid=log["grid"].map(write)))
    same_play(data, read)
    assert len(read.episodes[0].space.channels) == 3


def test_a_flattened_grid_is_a_vector():
    log = log_of(Catch, 2).drop(columns="next_Board")
    flat = log["Board"].map(lambda it: str(np.ravel(json.loads(it)).tolist()))
    assert fml.load_dataset(log.assign(Board=flat)).episodes[0].states.shape[1:] == (7 * 6 * 3,)


def test_channels_that_are_named_in_another_order_are_refused():
    other, model = Squash(), world(Squash)[1]
    other.metadata = {"channels": ["ball", "paddle", "trail"]}
    game = fml.load_game(other)
    with pytest.raises(fml.InputError, match="channel 'trail' is number 0 in one source and 2"):
        fml.play(game, "mcts", model=model)
    with pytest.raises(fml.InputError, match="put the channels in one order"):
        fml.TreeModel().fit(model.data_ + fml.collect(game, steps=5))


def test_the_tracked_objects_of_an_exact_model_are_scored_as_exact():
    game, model = world(Crossing)
    view, test = object_view(model), fml.collect(game, levels=[1], steps=200, policy="random")
    objects = HeldOut(fml.Dataset(map(view.episode, test.episodes)), None, 0, None)
    assert score_objects(view.model, objects).exact.model.value > 0.97


class Maze(gymnasium.Env):
    """It has four moves, and no action that waits."""

    action_space, observation_space = spaces.Discrete(4), spaces.Box(0, 3, (6, 7), np.int8)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.board = np.pad(np.zeros((4, 5), np.int8), 1, constant_values=1)
        start, goal = np.transpose(np.divmod(self.np_random.permutation(20)[:2], 5)) + 1
        self.board[*start], self.board[*goal], self.place = 2, 3, start
        return self.board.copy(), {}

    def step(self, action):
        ahead = self.place + [(0, -1), (1, 0), (0, 1), (-1, 0)][action]
        if (there := self.board[*ahead]) != 1:
            self.board[*self.place], self.board[*ahead], self.place = 0, 2, ahead
        return self.board.copy(), float(there == 3), bool(there == 3), False, {}


@pytest.mark.parametrize("planner", ["mcts", "bestfirst"])
def test_a_puzzle_without_a_way_to_wait_is_solved(planner):
    game, model = world(Maze)
    assert all(fml.play(game, planner, model=model, seed=it).ticks < 12 for it in range(20))


def test_a_log_says_that_endings_without_a_next_grid_are_left_out():
    log = log_of(Catch, 4)
    with pytest.warns(UserWarning, match="4 last rows .* add next_Board"):
        assert len(fml.load_dataset(log.drop(columns="next_Board"))) == len(log) - 4


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        ("[[0, 1], [1]]", "row 3: Board .* another shape"),
        ("[[0 1 ... 1 0]]", "row 3: Board .* was shortened"),
        ("[[0, 1], [1, 0]]", "row 3: Board .* another shape"),
        (json.dumps(np.zeros((6, 7, 3), int).tolist()), "another shape"),
        (json.dumps(np.full((7, 6, 3), 0.5).tolist()), "not whole"),
        (json.dumps(np.full((7, 6, 3), 2).tolist()), "more than 0 and 1"),
        ("", "row 3: Board is empty"),
    ],
)
def test_a_bad_grid_in_a_log_is_refused_with_its_row(cell, message):
    log = log_of(Catch, 2)
    log.loc[3, "Board"] = cell
    with pytest.raises(fml.InputError, match=message):
        fml.load_dataset(log)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_minigrids_view_in_a_minari_dataset_is_a_grid_of_symbols(tmp_path, monkeypatch):
    from minigrid.wrappers import ImgObsWrapper

    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    real, actions = gymnasium.make("MiniGrid-DoorKey-5x5-v0"), [0, 2, 1, 1, 2]
    shown = [real.reset(seed=3)[0], *(real.step(it)[0] for it in actions)]
    columns = {key: np.array([it[key] for it in shown]) for key in ("image", "direction")}
    flags = {"terminations": [False] * 5, "truncations": [False] * 5}
    buffer = minari.data_collector.EpisodeBuffer(
        observations=columns | {"mission": ["go"] * 6},
        actions=np.array(actions),
        rewards=[0] * 5,
        **flags,
    )
    space = spaces.Dict({**real.observation_space, "mission": spaces.Text(9)})
    minari.create_dataset_from_buffers(
        "views-v0", [buffer], observation_space=space, action_space=real.action_space
    )
    state = fml.load_game(lambda: ImgObsWrapper(gymnasium.make(real.spec.id))).reset(0, 3)
    live = [state.observe()]
    for action in actions:
        state.step(action)
        live.append(state.observe())
    logged = list(fml.load_dataset("minari:views-v0").episodes[0].observations())
    assert all(np.array_equal(a.grid, b.grid) for a, b in zip(logged, live, strict=True))
    assert logged[0].grid.shape == (7, 7)
    assert "grey wall" in logged[0].to_text()
    turns = [
        b.resources.get("direction", 0) - a.resources.get("direction", 0)
        for a, b in pairwise(logged)
    ]
    assert [it % 4 for it in turns] == [3, 0, 1, 1, 0]
