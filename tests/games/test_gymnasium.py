from functools import partial

import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence

import fml
from support.episodes import BUNDLED
from support.masked_world import Masked
from support.small_worlds import Corridor, Life

pytestmark = pytest.mark.filterwarnings("ignore:.*(spec|infinity|; )")


@pytest.mark.parametrize("name", BUNDLED)
def test_games_pass_the_check(name):
    check_env(fml.to_gymnasium(fml.load_game(name), render_mode="rgb_array"))


@pytest.mark.slow
def test_every_gvgai_game_passes_the_check(shared):
    for path in sorted(shared.glob("vgdl/games/*_lvl0.txt")):
        game = fml.load_game(path.with_name(path.name.replace("_lvl0", "")))
        check_env(fml.to_gymnasium(game, levels=[0], render_mode="rgb_array"))


@pytest.mark.parametrize("observation", ["grid", "rgb"])
def test_models_pass_the_check(fitted, observation):
    game, model = fitted("keyhunt")
    worlds = [fml.load_game(it) for it in (Corridor, partial(Life, 5), "CartPole-v1")]
    models = [fml.TreeModel().fit(fml.collect(it, steps=200)) for it in worlds]
    for source in (model, fml.TreeModel(sensors="local").fit(model.data_), game, *models):
        check_env(fml.to_gymnasium(source, observation=observation, render_mode="rgb_array"))


def test_a_game_and_its_model_give_the_same_steps(fitted):
    game, model = fitted("crates")
    result = fml.play(game, fml.BestFirst(calls=5_000), level=3)
    true, learned = (fml.to_gymnasium(game, model=it) for it in (None, model))
    assert true.observation_space == learned.observation_space
    first = [env.reset(options={"level": 3})[0] for env in (true, learned)]
    assert (first[0] == first[1]).all()
    assert first[0][..., true.channels.index("avatar")].sum() == 1
    total = 0
    for action in map(true.action_names.index, result.actions):
        (ours, *facts), (theirs, *others) = true.step(action), learned.step(action)
        assert (ours == theirs).all()
        assert data_equivalence(facts, others, exact=True)
        total += facts[0]
    assert (total, facts[1:3], facts[3]["outcome"]) == (result.score, [True, False], "win")


def test_a_model_is_cut_at_max_ticks():
    model = fml.TreeModel().fit(fml.collect(fml.load_game(Corridor), steps=200))
    env = fml.to_gymnasium(model, max_ticks=2)
    env.reset(seed=0)
    assert [env.step(0)[1:4] for _ in range(2)] == [(-1, False, False), (-1, False, True)]


def test_the_legal_actions_are_given_as_a_mask():
    env = fml.to_gymnasium(fml.load_game(Masked))
    cell, info = env.reset(seed=0)
    for _ in range(30):
        assert info["action_mask"].tolist() == Masked.mask(cell).tolist()
        cell, *_, info = env.step(env.action_space.sample(info["action_mask"]))
    crates = fml.to_gymnasium(fml.load_game("crates"))
    marks = dict(zip(crates.action_names, crates.reset(seed=0)[1]["action_mask"], strict=True))
    assert [name for name, mark in marks.items() if not mark] == ["USE"]
