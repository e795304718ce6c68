"""Keywords, names, and continuous actions that are cut into choices."""

import json
import pickle
import random
from functools import partial

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces

import fml
from fml.experiments.config import read_config
from fml.experiments.game_sets import load_game_set
from fml_engine.gym.keywords import parse_keywords
from support.comparisons import ONE
from support.small_worlds import Showing


def acting(space):
    return partial(Showing, spaces.Discrete(2), space)


def names(games):
    return [it.name for it in load_game_set(games).games]


def literal(rng, depth=2):
    plain = [None, True, False, rng.randint(-9, 9), rng.random() * 1e-7, "A,b=]'", '"', "None"]
    if not depth or rng.random() < 0.4:
        return rng.choice(plain)
    parts = [literal(rng, depth - 1) for _ in range(rng.randrange(4))]
    return rng.choice([parts, tuple(parts), {f"k{n}": it for n, it in enumerate(parts)}])


def test_any_literal_comes_back_as_it_was_written():
    rng = random.Random(0)
    for _ in range(200):
        given = {key: literal(rng) for key in "abc"}
        text = ", ".join(["Id-v0", *(f"{key}={it!r}" for key, it in given.items())])
        assert parse_keywords(text) == ("Id-v0", given)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        *((it, it) for it in ("8x8", "none", "1.2.3", "007", "it's", "a/b(1).txt", "1-2", "")),
        ("TRUE", True),
        ("-inf", -np.inf),
        ("[SF,FG]", ["SF", "FG"]),
        ('{"A": [null, false]}', {"A": [None, False]}),
    ],
)
def test_text_stays_text_and_json_is_read(text, value):
    assert parse_keywords(f"Id-v0,a={text},b=1")[1] == {"a": value, "b": 1}


@pytest.mark.parametrize("text", ["a=[1,2", "a=[print(1)]", "a='x", "a", "a=1,a=2", "a={[1]:2}"])
def test_other_keywords_are_refused(text):
    with pytest.raises(fml.InputError, match=r"environment .*Id-v0"):
        parse_keywords(f"Id-v0,{text}")


def test_a_map_is_given_as_a_list():
    game = fml.load_game("gym:FrozenLake-v1,map_name=None,desc=[SG,FF],is_slippery=False")
    (state := game.reset()).step(2)
    assert state.observe().score == 1
    assert game.name == "FrozenLake-v1-map_name-None-desc-SG_FF-is_slippery-False"


def test_games_of_one_factory_get_different_names():
    def make(size):
        return Showing(spaces.Discrete(size))

    assert fml.load_game(partial(make, 2)).name == "Showing-2"
    assert fml.load_game(partial(make, size=3)).name == "Showing-size-3"
    games = [fml.load_game(lambda: make(2)), fml.load_game(lambda: make(3))]
    played = fml.compare(games, "random", **ONE)
    assert played.summary.games == ["Showing", "Showing #2"]
    assert games[1].name == "Showing"


def test_a_user_names_a_game(tmp_path):
    pole = fml.load_game("CartPole-v1", name="pole")
    assert pickle.loads(pickle.dumps(pole)).name == "pole"
    assert pole.digest == fml.load_game("CartPole-v1").digest
    assert names(["gym:CartPole-v1,label=a", "crates,label=b"]) == ["a", "b"]
    assert names({"a": pole, "b": "crates"}) == ["a", "b"]
    (tmp_path / "a.toml").write_text('[games]\n"My pole" = "gym:CartPole-v1"')
    assert names(read_config(tmp_path / "a.toml")["games"]) == ["My pole"]
    assert fml.load_game("duel", name="cards", opponent="random").name == "cards vs random"


def test_a_renamed_game_replays_from_its_file():
    played = fml.compare("keyhunt,label=hunt", "random", **ONE)
    assert played.summary.games == ["hunt"]
    assert played.replay(1)[-1].tick == played.episodes.ticks[0]


def test_cut_actions_play_as_gymnasium_does():
    game, env = fml.load_game("gym:Pendulum-v1,action_choices=5"), gymnasium.make("Pendulum-v1")
    state, _ = game.reset(seed=3), env.reset(seed=3)
    assert state.observe().actions == ("-2.0", "-1.0", "0.0", "1.0", "2.0")
    for action in state.observe().actions:
        state.step(action)
        shown = env.step(np.array([action], np.float32))[0]
    assert state.observe().values.tolist() == shown.tolist()
    assert pickle.loads(pickle.dumps(game)).reset().action_names == state.action_names
    same, other = (fml.load_game("Pendulum-v1", action_choices=it) for it in (5, 3))
    assert (same.name, same.digest) == (game.name, game.digest)
    assert other.name != game.name
    assert other.digest != game.digest


@pytest.mark.parametrize(
    ("space", "choices", "actions"),
    [
        (spaces.Box(-1, 1, (2,)), 2, "-1.0/-1.0 -1.0/1.0 1.0/-1.0 1.0/1.0"),
        (spaces.Box(0, 0.3, (2, 1)), [2, [0.1]], "0.0/0.1 0.3/0.1"),
        (spaces.Box(0, 0.3, ()), [[0.3, 0]], "0.0 0.3"),
        (spaces.Box(-np.inf, np.inf, (1,)), [[-5, 5]], "-5.0 5.0"),
        (spaces.Box(0, 2, (1,), int), 9, "0 1 2"),
    ],
)
def test_each_dimension_has_a_count_or_values(space, choices, actions):
    game = fml.load_game(acting(space), action_choices=choices)
    assert " ".join(game.reset().observe().actions) == actions
    assert all(space.contains(it) for it in game.translation.actions)


@pytest.mark.parametrize(
    ("space", "choices", "message"),
    [
        (spaces.Box(-1, 1, (1,)), None, "continuous.*action_choices=3"),
        (spaces.Box(-1, 1, (4,)), None, "action_choices=2"),
        (spaces.Box(-1, 1, (6,)), None, "up to 5 dimensions"),
        (spaces.Box(-1, 1, (4,)), 3, "81 actions; give fewer"),
        (spaces.Box(-1, 1, (1,)), [-1, 0, 1], "a list of length 1"),
        (spaces.Box(-1, 1, (1,)), [[0, 2]], "from -1.0 to 1.0"),
        (spaces.Box(-np.inf, 1, (1,)), 3, "unbounded"),
        (spaces.Discrete(2), 3, "leave out action_choices"),
        *((spaces.Box(-1, 1, (1,)), it, "action_choices") for it in (1, True, 2.5, "3", [[]], 99)),
    ],
)
def test_a_cut_that_cannot_be_is_refused(space, choices, message):
    with pytest.raises(fml.InputError, match=message):
        fml.load_game(acting(space), action_choices=choices)


def test_the_command_line_cuts_and_names(command):
    game = "gym:Pendulum-v1,action_choices=[[-2,2]],label=swing"
    played = json.loads(command("play", game, "--planner", "random", "--json").out)
    assert (played["game"], {*played["played"][0]["actions"]}) == ("swing", {"-2.0", "2.0"})
