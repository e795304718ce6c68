"""No planner goes on with a step that its model keeps getting wrong."""

import copy
import functools
import itertools
import random

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces

import fml
from fml.agents.registry import as_planner
from fml.models.custom import as_model
from fml_search.registry import SINGLE_PLAYER
from support.episodes import places
from support.vgdl import description, write_files

LEFT, RIGHT = "0", "1"


class Greedy:
    """A user's planner, which looks one step ahead."""

    def __init__(self):
        self.random = random.Random(0)

    def act(self, state):
        def value(action):
            twin = state.copy()
            twin.step(action)
            return twin.observe().score, self.random.random()

        return max(state.observe().actions, key=value)


PLANNERS = [*SINGLE_PLAYER, "rhea,statistical_tree=true", "hyper", "own"]


def planner_of(name):
    return Greedy() if name == "own" else as_planner(f"{name},calls=200", 0)


class Row(gymnasium.Env):
    """Cells 0 to 5, with a win at each end. A step into cell 0 lands on `thrown_to` instead."""

    action_space = spaces.Discrete(2)

    def __init__(self, thrown_to=0, as_grid=False):
        self.thrown_to, self.as_grid = thrown_to, as_grid
        self.observation_space = spaces.MultiBinary((2, 6)) if as_grid else spaces.Discrete(6)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.cell = 1 if self.thrown_to else int(self.np_random.integers(1, 5))
        return self.shown(), {}

    def step(self, action):
        self.cell = self.cell + 2 * int(action) - 1 or self.thrown_to
        return self.shown(), int(self.cell in (0, 5)), self.cell in (0, 5), False, {}

    def shown(self):
        return np.int8([np.arange(6) == self.cell, [0] * 6]) if self.as_grid else self.cell


class OwnRow:
    """A user's model of `Row`, in which nothing throws the agent back."""

    def __init__(self, seen):
        self.cell, self.tick = seen.values[0], seen.tick

    def step(self, action):
        self.cell, self.tick = self.cell + 2 * int(action) - 1, self.tick + 1

    def copy(self):
        return copy.copy(self)

    def observe(self):
        won = self.cell in (0, 5)
        ending = {"score": float(won), "done": won, "outcome": "win" if won else None}
        return fml.Observation(values=[self.cell], actions=(LEFT, RIGHT), tick=self.tick, **ending)


def row(**options):
    return fml.load_game(lambda: Row(**options), win="terminated", max_ticks=150)


@functools.cache
def model_of(kind):
    if kind == "own":
        return as_model(OwnRow)
    data = fml.collect(row(as_grid=kind == "grid"), steps=300, policy="random")
    return fml.TreeModel().fit(data)


def followed(kind, steps, start=1.0):
    """Return a model's state that has followed pairs of an action and the cell that it led to."""
    state = model_of(kind).start(fml.Observation(values=np.array([start]), actions=(LEFT, RIGHT)))
    for tick, (action, cell, *score) in enumerate(steps, 1):
        shown = {"values": np.array([cell], float), "actions": (LEFT, RIGHT), "score": sum(score)}
        state.follow(action, fml.Observation(tick=tick, last_action=action, **shown))
    return state


def offered(state):
    return set(state.for_planning().observe().actions)


@pytest.mark.parametrize("name", PLANNERS)
@pytest.mark.parametrize(
    ("kind", "thrown_to"),
    [("values", 1), ("grid", 2), pytest.param("own", 1, marks=pytest.mark.slow)],
)
def test_a_planner_gives_up_the_near_win_that_never_comes(name, kind, thrown_to):
    game = row(thrown_to=thrown_to, as_grid=kind == "grid")
    result = fml.play(game, planner_of(name), model=model_of(kind))
    cell, failures = 1, 0
    for action in result.actions:
        failures += (cell, action) == (1, LEFT)
        cell = cell + 2 * int(action) - 1 or thrown_to
    assert result.won
    assert failures <= 3


@pytest.mark.parametrize("kind", ["values", "own"])
class TestWithholding:
    def test_it_begins_at_the_third_failure_and_only_for_planning(self, kind):
        assert offered(followed(kind, [(LEFT, 1)] * 2)) == {LEFT, RIGHT}
        state = followed(kind, [(LEFT, 1)] * 3)
        assert offered(state) == offered(state.for_planning()) == {RIGHT}
        assert state.observe().actions == (LEFT, RIGHT)
        assert state.predict(LEFT).outcome == "win"

    def test_it_holds_inside_a_search_and_only_in_that_place(self, kind):
        twin = followed(kind, [(LEFT, 1)] * 3).for_planning()
        twin.step(RIGHT)
        assert set(twin.observe().actions) == {LEFT, RIGHT}
        twin.step(LEFT)
        assert twin.observe().actions == (RIGHT,)

    def test_a_copy_keeps_its_own_record(self, kind):
        state = followed(kind, [(LEFT, 1)] * 2)
        for _ in range(2):
            twin = state.copy()
            twin.follow(LEFT, fml.Observation(values=np.ones(1), actions=(LEFT, RIGHT), tick=3))
            assert (offered(twin), offered(state)) == ({RIGHT}, {LEFT, RIGHT})

    @pytest.mark.parametrize(
        ("steps", "start"),
        [
            pytest.param([(RIGHT, 2), (LEFT, 1)] * 5, 1, id="predicted"),
            pytest.param([(LEFT, 1, n) for n in range(1, 20)], 1, id="scoring"),
            pytest.param([(LEFT, 1.5)] * 20, 1.5, id="continuous"),
            pytest.param([(RIGHT, 1), (RIGHT, 2), *[(LEFT, 1)] * 12], 1, id="noisy"),
        ],
    )
    def test_it_spares(self, kind, steps, start):
        assert offered(followed(kind, steps, start)) == {LEFT, RIGHT}

    def test_it_never_takes_the_last_action(self, kind):
        assert offered(followed(kind, [(LEFT, 1)] * 3 + [(RIGHT, 1)] * 3))

    def test_a_noisy_world_needs_more_failures(self, kind):
        assert offered(followed(kind, [(RIGHT, 1), (RIGHT, 2), *[(LEFT, 1)] * 13])) == {RIGHT}


def test_an_agents_state_for_planning_is_still_metered():
    class Spendthrift:
        def act(self, state):
            for _ in range(5):
                state.for_planning().copy().step(RIGHT)
            return RIGHT

    agent = as_planner(Spendthrift(), 0)
    agent.act(followed("values", []))
    assert agent.calls_used == 5


@pytest.fixture(scope="module")
def chips(tmp_path_factory):
    """Any chip wins. On the last level, a hidden sprite keeps the avatar from the nearer one."""
    sections = (
        ["wall > Immovable", "glass > Immovable hidden=True", "chip > Immovable"],
        ["avatar wall > stepBack", "avatar glass > stepBack"],
        ["w > wall", "c > chip", "g > chip glass", "A > avatar"],
        ["SpriteCounter stype=avatar limit=0 win=True", "Timeout limit=200 win=False"],
    )
    sections[0].append("avatar > MovingAvatar")
    sections[1].append("avatar chip > killSprite scoreChange=1")
    rooms = ["wwwwwww/wc    w/w  A  w/w    cw/wwwwwww", "wwwww/w   w/w c w/wA  w/wwwww"]
    levels = [it.replace("/", "\n") for it in (*rooms, "wwwwwwww/wgA   cw/wwwwwwww")]
    path = tmp_path_factory.mktemp("chips") / "chips.txt"
    game = fml.load_game(write_files(path, description("square_size=10", sections), levels))
    model = fml.TreeModel().fit(fml.collect(game, levels=[0, 1], steps=600, policy="random"))
    assert model.start(game.reset(2).observe()).predict("LEFT").outcome == "win"
    return game, model


def own_loop(game, planner, model, level):
    state, actions = game.reset(level), []
    guess = model.start(state.observe())
    while not state.observe().done:
        actions.append(planner.act(guess.for_planning() if isinstance(planner, Greedy) else guess))
        state.step(actions[-1])
        guess.follow(actions[-1], state.observe())
    return actions


@pytest.mark.parametrize("name", PLANNERS)
@pytest.mark.parametrize("loop", ["play", "own loop"])
def test_a_planner_gives_up_a_chip_that_it_cannot_take(chips, name, loop):
    (game, model), planner = chips, planner_of(name)
    if loop == "play":
        actions = fml.play(game, planner, model=model, level=2).actions
    else:
        actions = own_loop(game, planner, model, 2)
    state, failed = game.reset(2), []
    for action in actions:
        failed.append(action == "LEFT" and places(state.observe(), "avatar") == [(20, 10)])
        state.step(action)
    assert state.observe().outcome == "win"
    # A step that does nothing may still be drawn among equals, but not time after time.
    assert max((len(list(run)) for fails, run in itertools.groupby(failed) if fails), default=0) < 8


class Wrapped:
    """A user's state of objects, which hides a learned one."""

    def __init__(self, inner):
        self.inner, self.step, self.observe = inner, inner.step, inner.observe

    def copy(self, seed=None):
        return Wrapped(self.inner.copy(seed))


@pytest.mark.parametrize("name", ["mcts", "rhea", "bestfirst"])
@pytest.mark.parametrize("kind", ["grid", "own"])
def test_other_models_of_a_video_game_withhold_the_step_to_that_chip(chips, name, kind):
    game, learned = chips
    if kind == "grid":
        model = fml.TreeModel(sensors="local").fit(learned.data_)
    else:
        model = as_model(lambda seen: Wrapped(learned.start(seen)))
    state, planner = game.reset(2), as_planner(f"{name},calls=60", 0)
    guess = model.start(state.observe())
    for _ in range(3):
        state.step("LEFT")
        guess.follow("LEFT", state.observe())
    twin = guess.for_planning()
    assert "LEFT" not in twin.observe().actions
    twin.step("LEFT")
    assert not twin.observe().done
    twin.step("RIGHT")
    assert sorted(twin.observe().actions) == sorted(state.observe().actions)
    assert planner.act(guess) != "LEFT"
