"""Environments pickle and deep-copy, so vector environments take them."""

import copy
import itertools
import pickle
import threading

import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import AsyncVectorEnv, SyncVectorEnv

import fml
from support.custom_code import Belief
from support.exported import KINDS, arguments, game_of
from support.small_worlds import Corridor

pytestmark = pytest.mark.filterwarnings("ignore:.*never seen in training")


def played(env, info, steps):
    """Return what some steps give. The actions come from the environment's own generator."""
    results = []
    for _ in range(steps):
        *result, info = env.step(env.action_space.sample(info["action_mask"]))
        results.append((*result, info))
        if any(result[2:]):
            results.append(env.reset())
            info = results[-1][1]
    return results


def pickled(env):
    return pickle.loads(pickle.dumps(env))


@pytest.mark.parametrize("kind", KINDS)
def test_a_copy_has_the_future_of_its_original(kind):
    env = fml.to_gymnasium(**arguments(kind), max_ticks=12)
    env.action_space.seed(0)
    fresh, first = [pickled(env), copy.deepcopy(env)], env.reset(seed=3)
    assert all(data_equivalence(it.reset(seed=3), first, exact=True) for it in fresh)
    info = played(env, first[1], 5)[-1][-1]
    twins = pickled(env), copy.deepcopy(env), pickled(copy.deepcopy(env))
    future = played(env, info, 15)
    assert all(data_equivalence(played(it, info, 15), future, exact=True) for it in twins)
    assert len(pickle.dumps(env)) < 2_000_000


class Locked(Corridor):
    def __init__(self):
        super().__init__(0.3)
        self.lock = threading.Lock()


def test_the_game_itself_need_not_be_one_that_copies():
    env = fml.to_gymnasium(fml.load_game(Locked))
    info = played(env, env.reset(seed=0)[1], 3)[-1][-1]
    twins, future = (pickled(env), copy.deepcopy(env)), played(env, info, 20)
    assert all(data_equivalence(played(it, info, 20), future, exact=True) for it in twins)


class Unseeded(Belief):
    draws = itertools.count(10)

    def step(self, action):
        self.cell = next(self.draws)


def test_an_episode_that_its_seed_does_not_decide_is_not_restored_wrongly():
    env = fml.to_gymnasium(game_of(Corridor), model=Unseeded)
    env.reset(seed=0)
    env.step(0)
    with pytest.raises(fml.InputError, match="draw its random numbers from its seed"):
        pickled(env)


@pytest.mark.slow
def test_a_spawned_process_plays_as_this_one():
    env = fml.to_gymnasium(**arguments("objects by an estimator"), max_ticks=10)
    here = SyncVectorEnv([lambda: copy.deepcopy(env)])
    there = AsyncVectorEnv([lambda: env], context="spawn")
    try:
        assert data_equivalence(here.reset(seed=1), there.reset(seed=1), exact=True)
        for actions in np.random.default_rng(0).integers(5, size=(25, 1)):
            assert data_equivalence(here.step(actions), there.step(actions), exact=True)
    finally:
        there.close()
