"""An environment is known by all that it is made of."""

import functools

import gymnasium
import pytest
from gymnasium.wrappers import ClipReward, RecordEpisodeStatistics, TransformReward

import fml
from support.custom_code import closure


def cart():
    return gymnasium.make("CartPole-v1")


@pytest.mark.parametrize(
    "load",
    [
        lambda n: fml.load_game(lambda: ClipReward(cart(), 0, n / 10)),
        lambda n: fml.load_game(ClipReward(cart(), 0, n / 10)),
        lambda n: fml.load_game(RecordEpisodeStatistics(TransformReward(cart(), closure(n)))),
        lambda n: fml.load_game("CartPole-v1", win=closure(n)),
        lambda n: fml.load_game("CartPole-v1", loss=functools.partial(max, n)),
        lambda n: fml.load_game("MiniGrid-GoToDoor-5x5-v0", max_ticks=n),
    ],
)
def test_an_environment_is_known_by_all_that_it_is_made_of(load):
    assert load(1).digest == load(1).digest != load(2).digest


def test_an_edited_environment_is_not_resumed(project):
    def collect(limit):
        text = "import gymnasium as g\nfrom limits import TOP\n"
        text += "def make(): return g.wrappers.ClipReward(g.make('CartPole-v1'), 0, TOP)"
        project({"world.py": text, "limits.py": f"TOP = {limit}"})
        return fml.collect(fml.load_game("gym:world:make"), steps=4, policy="random", out="logs")

    assert collect(0.5).to_frame().reward.sum() == collect(0.5).to_frame().reward.sum() == 2
    with pytest.raises(fml.InputError, match="made with other rules"):
        collect(0.25)
