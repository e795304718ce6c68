"""Masks, closing, wrappers with a state, and MiniGrid's inventory."""

import copy
import gc
import pickle
import threading
from functools import partial

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.utils import EzPickle
from gymnasium.wrappers import NormalizeObservation

import fml
from support.masked_world import Masked
from support.small_worlds import TAXI, Corridor, Showing


def test_taxi_offers_what_its_mask_allows():
    env, state = gymnasium.make(TAXI), fml.load_game(TAXI).reset(seed=3)
    info = env.reset(seed=3)[1]
    for action in (0, 4, 1, 2, 3):  # Taxi takes masked actions too, and stored results have some
        assert state.observe().actions == tuple(map(str, np.flatnonzero(info["action_mask"])))
        state.step(action)
        cell, *_, info = env.step(action)
        assert state.observe().values[0] == cell


class Masking(Showing):
    def __init__(self, action_space, mask):
        super().__init__(spaces.Discrete(2), action_space)
        self.mask = mask

    def reset(self, **options):
        return super().reset(**options)[0], {"action_mask": self.mask}


@pytest.mark.parametrize(
    ("space", "mask", "legal"),
    [
        (spaces.Discrete(3, start=5), [True, False, True], "5 7"),
        (spaces.Discrete(3), np.zeros(3, np.int8), "0"),
        (spaces.MultiDiscrete([2, 3]), (np.array([0, 1]), np.array([1, 0, 1])), "1-0 1-2"),
        (spaces.MultiDiscrete([2, 3]), np.array([0, 1, 1, 0, 1]), "1-0 1-2"),
        (spaces.MultiBinary(2), np.array([2, 1]), "0-1 1-1"),
    ],
)
def test_masks_mean_what_they_do_to_sample(space, mask, legal):
    assert fml.load_game(partial(Masking, space, mask)).reset().observe().actions == (
        *legal.split(),
    )


def test_a_mask_that_does_not_fit_is_refused():
    with pytest.raises(fml.InputError, match=r"action_mask is \[1, 1\], which does not fit"):
        fml.load_game(partial(Masking, spaces.Discrete(3), [1, 1])).reset()


@pytest.mark.parametrize("planner", ["random", "mcts", "rhea", "olets", "flatmc", "bestfirst"])
def test_no_planner_plays_or_simulates_a_masked_action(planner):
    planner = planner if planner == "random" else f"{planner},calls=200"
    assert fml.play(fml.load_game(Masked, max_ticks=5), planner).ticks == 5


@pytest.mark.parametrize("policy", ["random", "explore"])
def test_collecting_tries_all_legal_actions_and_no_other(policy):
    table = fml.collect(fml.load_game(Masked, max_ticks=20), steps=300, policy=policy).to_frame()
    assert len(table.value_counts(["s0", "action"])) == 12


def test_a_masked_collection_resumes_to_the_same_data(tmp_path):
    def interrupt(done, total):
        if done > 450:
            raise KeyboardInterrupt

    game = fml.load_game(TAXI, max_ticks=50)
    with pytest.raises(KeyboardInterrupt):
        fml.collect(game, steps=800, out=tmp_path, progress=interrupt)
    resumed = fml.collect(game, steps=800, out=tmp_path)
    assert resumed.to_frame().equals(fml.collect(game, steps=800).to_frame())


class Plain(Corridor):
    """Its handle is a number, which a deep copy shares."""

    opened, made = set(), 0

    def __init__(self):
        super().__init__()
        Plain.made = self.handle = Plain.made + 1
        self.opened.add(self.handle)

    def step(self, action):
        assert self.handle in self.opened
        return super().step(action)

    def close(self):
        self.opened.remove(self.handle)


class Uncopyable(Plain):
    def __init__(self):
        super().__init__()
        self.lock = threading.Lock()


class Rebuilt(Plain, EzPickle):
    def __init__(self):
        super().__init__()
        EzPickle.__init__(self)


class Reopening(Plain):
    def __deepcopy__(self, memo):
        twin = Reopening()
        twin.cell, twin.np_random = self.cell, copy.deepcopy(self.np_random, memo)
        return twin


class Sharing(Plain):
    def __init__(self):
        super().__init__()
        self.connection = object()

    def __deepcopy__(self, memo):
        twin = copy.copy(self)
        twin.np_random = copy.deepcopy(self.np_random, memo)
        return twin


@pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning")
@pytest.mark.parametrize("kind", [Plain, Uncopyable, Rebuilt, Reopening, Sharing])
def test_every_environment_is_closed_once(kind):
    game = fml.load_game(kind, max_ticks=20)
    fml.collect(game, steps=100, policy="random")
    assert not Plain.opened
    assert (game.copy_problem is None) == (kind not in (Uncopyable, Rebuilt))
    if not game.copy_problem:
        twin = game.reset().copy().copy(seed=1)  # it outlives its original
        twin.step(2)
        del twin
        assert fml.play(game, fml.MCTS(calls=100)).ticks
        gc.collect()
    env = fml.to_gymnasium(game)
    env.reset(seed=0)
    assert len(Plain.opened) == 1
    env.close()
    assert not Plain.opened


def test_an_environment_of_the_user_is_left_open_and_unplayed():
    env = Plain()
    for source in (env, lambda: env):
        fml.collect(fml.load_game(source), steps=50, policy="random")
    assert not hasattr(env, "cell")
    env.close()


def normalized():
    return NormalizeObservation(gymnasium.make("CartPole-v1"))


def test_observations_are_normalized_by_one_scale_in_every_episode_and_process():
    game, raw = fml.load_game(normalized), fml.load_game("CartPole-v1")
    shown, true = (
        fml.collect(it, steps=1_000, policy="random").to_frame()["s2"] for it in (game, raw)
    )
    assert np.corrcoef(shown, true)[0, 1] == pytest.approx(1, abs=1e-9)
    assert 0.7 < shown.std() < 1.3
    elsewhere = pickle.loads(pickle.dumps(game))
    assert elsewhere.reset(seed=5).observe().sensors == game.reset(seed=5).observe().sensors
    assert game.copy_problem is None


def test_statistics_that_the_user_froze_are_kept():
    env = normalized()
    env.obs_rms.mean += 2
    env.update_running_mean = False
    assert fml.load_game(env).reset(seed=1).observe().values == pytest.approx(env.reset(seed=1)[0])


class Counting(gymnasium.RewardWrapper):
    steps = 0

    def reward(self, reward):
        self.steps += 1
        return self.steps


def test_any_wrapper_starts_each_episode_warmed_up_even_if_nothing_can_be_copied():
    game, scores = fml.load_game(lambda: Counting(Uncopyable())), set()
    for seed in range(3):
        state = game.reset(seed=seed)
        state.step(1)
        scores.add(state.observe().score)
    assert len(scores) == 1
    assert scores.pop() > 10_000


def test_minigrid_shows_what_the_agent_carries():
    data = fml.collect(fml.load_game("MiniGrid-DoorKey-5x5-v0"), steps=600)
    carried = 0
    for seen in (seen for episode in data.episodes for seen in episode.observations()):
        names = [seen.space.symbol(it) for it in seen.grid.ravel()]
        holds = sum(name.startswith("agent with yellow key facing") for name in names)
        assert holds + names.count("yellow key") == 1
        carried += holds
    assert carried > 50
    assert "?" not in seen.to_text()
    assert "agent with yellow key" in fml.TreeModel().fit(data).explain()
