"""A vector environment gives what as many single ones do."""

import copy
import pickle
from functools import partial

import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import SyncVectorEnv
from gymnasium.wrappers.vector import RecordEpisodeStatistics

import fml
from fml_engine.vgdl.game import VGDLGame
from support.episodes import BUNDLED
from support.exported import KINDS, arguments
from support.small_worlds import Showing

pytestmark = pytest.mark.filterwarnings("ignore:.*never seen in training")

IN_PYTHON = "pixels", "environment", "screens", "own sensors", "own model"
COMPILED = [it for it in KINDS if it not in IN_PYTHON]


def singly(count, **options):
    env = fml.to_gymnasium(**options)
    return SyncVectorEnv([lambda: copy.deepcopy(env)] * count)


def assert_alike(results):
    first, *others = results
    for other in others:
        assert data_equivalence(other, first, exact=True), (other, first)
    return first


def play_alike(envs, steps, seed):
    """Play the same random actions in all, and return how many episodes ended."""
    rng, ended, first = np.random.default_rng(seed), 0, envs[0]
    for actions in rng.integers(first.single_action_space.n, size=(steps, first.num_envs)):
        shown, _, terminated, truncated, _ = assert_alike([it.step(actions) for it in envs])
        ended += (terminated | truncated).sum()
    assert shown in first.observation_space
    return ended


@pytest.mark.parametrize("kind", COMPILED)
def test_it_gives_what_single_environments_do_on_any_number_of_threads(kind):
    options = arguments(kind) | {"max_ticks": 25, "render_mode": "ansi"}
    ours = [fml.to_gymnasium(**options, num_envs=5, threads=it) for it in (1, 3)]
    envs = singly(5, **options), *ours
    assert not isinstance(ours[0], SyncVectorEnv)
    assert len({repr((it.observation_space, it.action_space, it.metadata)) for it in envs}) == 1
    assert_alike([it.reset(seed=7) for it in envs])
    assert play_alike(envs, 60, 0) >= 10
    assert_alike([it.render() for it in envs])
    twins = copy.deepcopy(ours[0]), pickle.loads(pickle.dumps(ours[1]))
    play_alike((*envs, *twins), 5, 1)
    mask, level = np.array([1, 0, 0, 1, 0], bool), ours[0].levels[-1]
    assert_alike([it.reset(options={"reset_mask": mask, "level": level}) for it in envs])
    play_alike(envs, 5, 2)
    assert_alike([it.reset(seed=[3, None, 3, 2**40, None]) for it in envs])
    play_alike(envs, 5, 3)


@pytest.mark.parametrize("name", BUNDLED)
def test_true_games_play_as_they_do_singly(name):
    game = fml.load_game(name)
    envs = singly(3, source=game, max_ticks=60), fml.to_gymnasium(game, max_ticks=60, num_envs=3)
    assert_alike([it.reset(seed=1) for it in envs])
    play_alike(envs, 130, 1)


@pytest.mark.slow
def test_gvgai_games_play_as_they_do_singly(shared):
    for path in sorted(shared.glob("vgdl/games/*_lvl0.txt"))[::10]:
        game = fml.load_game(path.with_name(path.name.replace("_lvl0", "")))
        options = {"source": game, "levels": game.levels[:2]}
        envs = singly(2, **options), fml.to_gymnasium(**options, num_envs=2)
        assert_alike([it.reset(seed=0) for it in envs])
        play_alike(envs, 30, 0)


@pytest.mark.parametrize(
    "space",
    [
        spaces.Box(-300, -296, (4, 5), np.int16),
        spaces.Box(np.tile([1, 0, -5], (4, 4, 1)), np.tile([3, 0, -4], (4, 4, 1)), dtype=np.int64),
        spaces.Box(0, 1, (2, 5, 6), bool),
        spaces.Dict(
            z=spaces.MultiBinary((3, 4)), a=spaces.Box(-1, 2, (2, 2)), m=spaces.Discrete(3)
        ),
        spaces.MultiDiscrete([3, 4], start=[-1, 2]),
    ],
    ids=["wide numbers", "channels last", "channels first", "dict", "values"],
)
def test_a_model_shows_any_space_as_it_does_singly(space):
    game = fml.load_game(partial(Showing, space), max_ticks=2)
    model = fml.TreeModel(sensors="local" if space.shape != (2,) else "staged")
    options = {"source": model.fit(fml.collect(game, steps=20, policy="random")), "max_ticks": 1}
    envs = singly(3, **options), fml.to_gymnasium(**options, num_envs=3)
    assert_alike([it.reset(seed=0) for it in envs])
    play_alike(envs, 8, 0)


def test_many_short_episodes_draw_their_levels_and_seeds_as_singly():
    options = arguments("objects") | {"max_ticks": 1}
    envs = singly(1, **options), fml.to_gymnasium(**options, num_envs=1)
    assert_alike([it.reset(seed=0) for it in envs])
    assert play_alike(envs, 140, 0) == 70


@pytest.mark.parametrize("kind", IN_PYTHON)
def test_what_needs_python_takes_turns(kind):
    env = fml.to_gymnasium(**arguments(kind), num_envs=2, max_ticks=3)
    envs = singly(2, **arguments(kind), max_ticks=3), env, pickle.loads(pickle.dumps(env))
    assert env.action_names == envs[0].envs[0].action_names
    assert_alike([it.reset(seed=0) for it in envs])
    assert play_alike(envs, 6, 0) >= 2


def test_a_wrapper_of_gymnasium_takes_it():
    env = RecordEpisodeStatistics(fml.to_gymnasium(**arguments("values"), num_envs=4, max_ticks=3))
    env.reset(seed=0)
    info = [env.step(env.action_space.sample())[-1] for _ in range(3)][-1]
    assert info["episode"]["r"].tolist() == [3] * 4
    env.close()


def test_rules_that_break_down_are_reported():
    rules = """BasicGame
        SpriteSet
            avatar > MovingAvatar
            prey > Immovable
        LevelMapping
            A > avatar
            p > prey
        InteractionSet
            avatar prey > killSprite
            prey TIME > transformTo stype=prey timer=1 repeating=True
        TerminationSet
            SpriteCounter stype=avatar limit=0 win=False
    """
    env = fml.to_gymnasium(VGDLGame.from_strings("broken", rules, ["A p"]), num_envs=2)
    env.reset(seed=0)
    with pytest.raises(fml.InputError, match="TIME rule"):
        [env.step([0, 0]) for _ in range(5)]
    with pytest.raises(ResetNeeded):
        env.step([0, 0])


def test_bad_input_is_refused_before_compiled_code_sees_it():
    game = arguments("game")["source"]
    for options in (
        {"num_envs": 0},
        {"num_envs": 10**6},
        {"num_envs": 2, "threads": 0},
        {"threads": 2},
    ):
        with pytest.raises(fml.InputError, match=r"num_envs|threads"):
            fml.to_gymnasium(game, **options)
    env = fml.to_gymnasium(game, num_envs=2)
    for call in lambda: env.step([0, 0]), lambda: env.reset(options={"reset_mask": [True, False]}):
        with pytest.raises(ResetNeeded):
            call()
    env.reset(seed=0)
    for actions in [0], [0, -1], [0, 6], [0.5, 0], [[0, 0]], ["UP", "UP"], None:
        with pytest.raises(fml.InputError, match="give 2 whole numbers from 0 to 5"):
            env.step(actions)
    for given in (
        {"seed": [1]},
        {"seed": -1},
        {"options": {"level": 9}},
        {"options": {"reset_mask": [1]}},
    ):
        with pytest.raises(fml.InputError):
            env.reset(**given)
    assert env.step([0, 5])[0] in env.observation_space


@pytest.mark.parametrize("actions", [[0, 1, 99], [0, 1], [0, 1, 1.7], [0, 1, "UP"]])
def test_bad_actions_change_nothing_where_python_steps(actions):
    ours, other = (fml.to_gymnasium(fml.load_game("CartPole-v1"), num_envs=3) for _ in range(2))
    ours.reset(seed=0), other.reset(seed=0)
    with pytest.raises(fml.InputError, match="3 whole numbers"):
        ours.step(actions)
    assert np.array_equal(ours.step([1, 1, 0])[0], other.step([1.0, 1.0, 0.0])[0])
