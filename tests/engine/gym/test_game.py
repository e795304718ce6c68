import json
import random
import sys
import threading
from functools import partial

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces

import fml
from fml.results.run import read_results
from support.small_worlds import Corridor, Showing

SMALL = ["--steps", "600", "--calls", "100", "--episodes", "2"]


def reset_with_env(factory, **options):
    """Return a first state, and the environment behind it."""
    made = []

    def make():
        made.append(factory())
        return made[-1]

    return fml.load_game(make).reset(**options), made[-1]


def test_it_plays_as_gymnasium_does_and_holds_seeds_out():
    env, game = gymnasium.make("CartPole-v1"), fml.load_game("gym:CartPole-v1")
    state, shown = game.reset(seed=7), env.reset(seed=7)[0]
    assert (game.reset(level=1, seed=7).observe().values != shown).all()
    for action in (0, "1", 1):
        state.step(action)
        shown = env.step(int(action))[0]
    seen = state.observe()
    assert (seen.values.tolist(), seen.score, seen.actions) == (shown.tolist(), 3, ("0", "1"))
    assert seen.to_text().startswith("s0 ")
    assert seen.to_rgb().ndim == 3


def test_nested_spaces_become_named_sensors_and_joint_actions():
    inner = spaces.Tuple((spaces.Discrete(3, start=5), spaces.MultiBinary(2)))
    shown = spaces.Dict(a=inner, b=spaces.Box(0, 1, (1,)), c=spaces.MultiDiscrete([4, 9]))
    state, env = reset_with_env(partial(Showing, shown, spaces.MultiDiscrete([2, 2])))
    assert list(state.observe().sensors) == ["a.0", "a.1.0", "a.1.1", "b", "c.0", "c.1"]
    assert state.observe().sensors["a.0"] == env.shown["a"][0]
    assert state.observe().actions == ("0-0", "0-1", "1-0", "1-1")
    state.step("1-0")


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("Pendulum-v1", "actions are continuous"),
        (partial(Showing, spaces.Box(0, 255, (84, 84, 3), np.uint8)), "images"),
        (partial(Showing, spaces.Dict(eye=spaces.Box(0, 255, (64, 64), np.uint8))), "images"),
        (partial(Showing, spaces.Text(5)), "hold a Text"),
        (partial(Showing, spaces.Discrete(2), spaces.Discrete(64)), "64 actions"),
        ("gym:CartPol-v1", "did you mean 'CartPole-v1'"),
        ("CartPole-v1,colour=red", "cannot be made"),
        ("gym:support.small_worlds:Corridor,colour=red", "cannot be made"),
        (partial(Showing, spaces.Box(0, 255, (28, 28), np.uint8)), "images"),
        ("gym:no_such_module:Thing-v0", "no module"),
        (lambda: None, "factory returned None"),
    ],
)
def test_what_cannot_be_learned_is_refused(source, message):
    with pytest.raises(fml.InputError, match=message):
        fml.load_game(source)


@pytest.mark.parametrize("shape", [(2, 5, 6), (5, 6, 2)])
def test_channels_may_come_first_or_last(shape):
    game = fml.load_game(partial(Showing, spaces.MultiBinary(shape)))
    assert game.reset().observe().grid.shape == (5, 6)
    assert fml.to_gymnasium(game).observation_space == spaces.MultiBinary(shape)


def test_held_out_seeds_fit_in_32_bits():
    _, env = reset_with_env(Corridor, level=1, seed=-1)
    assert 2**31 <= env.np_random_seed < 2**32


def test_a_missing_extra_gives_the_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "minigrid", None)
    with pytest.raises(fml.InputError, match=r'pip install "gymnasium>=.*" "minigrid>='):
        fml.load_game("MiniGrid-Empty-5x5-v0")


class Left:
    def act(self, state):
        return 1


def test_endings_are_neither_wins_nor_losses_unless_told():
    assert fml.play(fml.load_game(Corridor), fml.MCTS(calls=200)).outcome is None
    with pytest.warns(UserWarning, match="cuts its episodes, and their returns, at 500 ticks"):
        assert fml.play(fml.load_game(Corridor), Left).ticks == 500
    judged = fml.load_game(Corridor, win="reward > 0", loss="truncated", max_ticks=30)
    assert fml.play(judged, fml.MCTS(calls=200)).won
    assert (fml.play(judged, Left).outcome, fml.play(judged, Left).score) == ("loss", -30)
    with pytest.raises(fml.InputError, match="give terminated"):
        fml.load_game(Corridor, win="happy")


class PrivateGenerator(Corridor):
    def reset(self, *, seed=None, options=None):
        self.random = random.Random(seed)
        return super().reset(seed=seed)

    def draw(self):
        return self.random.random()


@pytest.mark.parametrize("kind", [Corridor, PrivateGenerator])
def test_a_copy_has_the_same_future_unless_it_is_reseeded(kind):
    def future(state):
        return [(state.step(2), state.observe().values[0]) for _ in range(8)]

    state = fml.load_game(partial(kind, 0.5)).reset(seed=3)
    assert future(state.copy()) == future(state.copy()) != future(state.copy(seed=1))
    assert state.observe().tick == 0


class Locked(Corridor):
    def __init__(self):
        super().__init__()
        self.lock = threading.Lock()


class Forgetful(Corridor):
    def __deepcopy__(self, memo):
        twin = Forgetful()
        twin.cell = 0
        return twin


class Shared(Corridor):
    def __deepcopy__(self, memo):
        return self


class Unseeded(Corridor):
    def __init__(self):
        super().__init__(0.5)

    def draw(self):
        return random.random()


@pytest.mark.parametrize("kind", [Locked, Forgetful, Shared, Unseeded])
def test_unfaithful_copies_are_found(kind):
    with pytest.raises(fml.InputError, match="plan on a learned model instead"):
        fml.load_game(kind).reset().copy()


def test_run_reports_returns_and_resumes(command, tmp_path):
    ran = command("run", "gym:support.small_worlds:Corridor", "--out", "run", "--json", *SMALL)
    summary = json.loads(ran.out)
    scores = {name: it["mean_score"] for name, it in summary["agents"].items()}
    assert scores["learned"] == scores["true"] > scores["random"]
    assert summary["evaluation"]["exact"]["model"]["value"] == 1
    assert "What return does it earn?" in (tmp_path / "run/report.html").read_text()
    again = command("run", "gym:support.small_worlds:Corridor", "--out", "run", *SMALL)
    assert (again.code, "mean return" in again.out) == (0, True)
    assert read_results(tmp_path / "run/results.json").summary.evaluation.transitions == 600


def test_run_goes_on_without_a_true_agent(command, tmp_path):
    (tmp_path / "stiff.py").write_text(
        "from support import small_worlds\nclass Stiff(small_worlds.Corridor):\n"
        "    def __deepcopy__(self, memo): raise TypeError('no copies')\n"
    )
    ran = command("run", "gym:stiff:Stiff", "--win", "terminated", "--json", *SMALL)
    summary = json.loads(ran.out)
    assert list(summary["agents"]) == ["learned", "random"]
    assert summary["agents"]["learned"]["wins"] == 2
    for text in (
        summary["no_true_agent"],
        ran.err,
        (tmp_path / "out/Stiff/report.html").read_text(),
    ):
        assert "no copies" in text


def test_an_interrupted_collection_resumes_to_the_same_data(tmp_path):
    def interrupt(done, total):
        if done > 1_300:
            raise KeyboardInterrupt

    game = fml.load_game(partial(Corridor, 0.3))
    with pytest.raises(KeyboardInterrupt):
        fml.collect(game, steps=1_800, out=tmp_path, progress=interrupt)
    assert 1_000 < len(fml.load_dataset(tmp_path)) < 1_800
    fml.collect(game, steps=1_800, out=tmp_path)
    assert fml.load_dataset(tmp_path).to_frame().equals(fml.collect(game, steps=1_800).to_frame())
