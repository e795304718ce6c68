"""What every planner of the catalogue promises, on true and learned states."""

import copy
import ctypes
import json
import math
import pickle
import subprocess
import sys

import numba
import numpy as np
import pytest

import fml
from fml.agents.registry import PLANNERS, make_planner
from fml_engine.contract.compiled.header import KEEP_SEED, copy_used
from fml_search.multiplayer.searcher import JointSearcher
from fml_search.searcher import Searcher
from support.table_world import TableWorld
from support.vgdl import WALLS

HYBRID = "rhea,bandit_mutation=true,statistical_tree=true,rollouts=2"
NAMES = [it for it in [*PLANNERS, HYBRID] if not isinstance(make_planner(it), JointSearcher)]
SEARCHERS = [name for name in NAMES if name != "random"]
WAITERS = {"mcts", "bestfirst", "hyper"}  # the others play NIL only when there is nothing else
every_planner = pytest.mark.parametrize("name", NAMES)
every_searcher = pytest.mark.parametrize("name", SEARCHERS)


@pytest.fixture(params=["true", "learned"])
def learned(request):
    return request.param == "learned"


@pytest.fixture
def start(fitted, learned):
    def start_state(name="gallery", level=3):
        game, model = fitted(name)
        return model.start(game.reset(level).observe()) if learned else game.reset(level)

    return start_state


def allowed(name, actions):
    return {*actions, "NIL"} if name in WAITERS or not actions else set(actions)


def moves(planner, state, count=6):
    """Play on in `state`, and return all that can be seen of the planner's decisions."""
    seen = []
    for _ in range(count):
        seen.append(decision(planner, state))
        state.step(seen[-1][0])
    return seen


def decision(planner, state):
    return planner.act(state), planner.calls_used, getattr(planner, "root_statistics", None)


@every_searcher
@pytest.mark.parametrize("twin_of", [copy.deepcopy, lambda it: pickle.loads(pickle.dumps(it))])
def test_a_copy_of_a_planner_searches_as_the_original(name, twin_of):
    planner, game = make_planner(name, calls=50, seed=3), fml.load_game("gallery")
    assert moves(twin_of(planner), game.reset(3), 3) == moves(planner, game.reset(3), 3)


class Counted:
    """Wraps the step function of a state. One is in use at a time."""

    def __init__(self, state):
        self.calls, self.step, self.context = 0, state.interface.step, state.context
        state.interface = state.interface._replace(step=counting_step)
        Counted.current = self


def count_and_step(address, size, action):
    counted = Counted.current
    counted.calls += 1
    buffer = np.frombuffer((ctypes.c_uint8 * size).from_address(address), np.uint8)
    counted.step(counted.context, buffer, action)


@numba.njit
def counting_step(context, buffer, action):
    address, size = buffer.ctypes.data, len(buffer)
    with numba.objmode():
        count_and_step(address, size, action)


@every_planner
@pytest.mark.parametrize(
    "budget", [{"calls": 1}, {"calls": 7}, {"calls": 300}, {"ms": 1e-6}, {"ms": 2}], ids=str
)
def test_every_call_is_counted_within_the_budget_and_the_state_is_left(name, budget, start):
    state, planner = start(), make_planner(name, **budget)
    counted = Counted(state)
    for move in range(3):
        before, counted.calls = state.buffer[: state.header.used].copy(), 0
        action = planner.act(state)
        assert planner.calls_used == counted.calls <= budget.get("calls", math.inf)
        assert counted.calls > 0 or name == "random" or move > 0
        assert action in allowed(name, state.observe().actions)
        assert (state.buffer[: state.header.used] == before).all()
        state.step(action)


@every_planner
def test_the_seed_decides_the_moves_and_reset_starts_again(name, start):
    planner = make_planner(name, calls=100, seed=1)
    first = moves(planner, start(), 12)
    assert moves(make_planner(name, calls=100, seed=1), start(), 12) == first
    assert moves(make_planner(name, calls=100, seed=2), start(), 12) != first
    moves(planner, start("keyhunt"))
    planner.reset()
    assert (planner.calls_used, getattr(planner, "root_statistics", {})) == (0, {})
    assert moves(planner, start(), 12) == first


@every_planner
def test_the_settings_make_the_planner_again(name, start):
    planner = make_planner(name, calls=100, seed=3)
    again = make_planner(planner.name, seed=3, **json.loads(json.dumps(planner.settings)))
    assert again.settings == planner.settings
    assert moves(again, start()) == moves(planner, start())


ELSEWHERE = """
import json, sys, fml
from fml.agents.registry import make_planner
game, model = fml.load_game("gallery"), fml.load_model(sys.argv[1])
def actions(name, model):
    return fml.play(game, make_planner(name, calls=40), model=model, level=3, seed=2).actions
print(json.dumps({name: [actions(name, None), actions(name, model)] for name in sys.argv[2:]}))
"""


@pytest.fixture(scope="module")
def played_elsewhere(fitted, tmp_path_factory):
    path = tmp_path_factory.mktemp("planners") / "gallery.fml"
    fitted("gallery")[1].save(path)
    return json.loads(subprocess.check_output([sys.executable, "-c", ELSEWHERE, path, *NAMES]))


@pytest.mark.slow
@every_planner
def test_another_process_plays_the_same_episode(name, learned, fitted, played_elsewhere):
    game, model = fitted("gallery")
    planner = make_planner(name, calls=40)
    planner.act(game.reset(1))  # which `play` must make it forget
    result = fml.play(game, planner, model=model if learned else None, level=3, seed=2)
    assert list(result.actions) == played_elsewhere[name][learned]
    *_, last = result.observations(game)
    assert (last.score, last.tick, last.outcome) == (result.score, result.ticks, result.outcome)


@every_searcher
def test_the_root_statistics_are_the_top_of_the_tree(name, start):
    state, planner = start(), make_planner(name, calls=300)
    assert planner.root_statistics == {}
    for _ in range(3):
        action, statistics = planner.act(state), planner.root_statistics
        assert action in statistics
        assert set(statistics) <= allowed(name, state.observe().actions)
        assert all(it.visits >= 0 and math.isfinite(it.value) for it in statistics.values())
        assert statistics[action].visits > 0
        assert {it.action: (it.visits, it.value) for it in planner.last_search(2)} == statistics
        assert not any(low.children for it in planner.last_search(2) for low in it.children)
        state.step(action)


@pytest.mark.slow
@every_planner
def test_an_unrelated_state_or_game_is_safe_without_a_reset(name, start, fitted):
    planner = make_planner(name, calls=200)
    action = planner.act(start())
    others = start("keyhunt"), fitted("crates")[0].reset(4), start(level=0), start("crates", 0)
    for tick, state in enumerate(others, 1):
        for _ in range(tick):  # so that the tick and the last action seem to fit
            state.step(action)
        action = planner.act(state)
        assert action in allowed(name, state.observe().actions)
        assert planner.calls_used <= 200
    assert planner.act(start()) in allowed(name, start().observe().actions)


@every_planner
def test_the_legal_actions_may_change_or_run_out(name):
    legal = {0: ["UP", "LEFT"], 1: ["USE"], 2: [], 3: ["DOWN", "RIGHT"], 4: ["UP"]}
    world = TableWorld(outcomes={(4, "UP"): 1}, legal=legal)
    played = [action for action, _, _ in moves(make_planner(name, calls=100), world, 5)]
    assert all(action in allowed(name, legal[tick]) for tick, action in enumerate(played))


@every_planner
def test_an_avatar_without_actions_plays_nil(name, write_game):
    game = write_game("avatar > NullAvatar", WALLS, "x > wall", ["wAw"])
    assert set(fml.play(game, make_planner(name, calls=20)).actions) == {"NIL"}


@every_searcher
def test_an_ended_state_costs_nothing(name):
    world, planner = TableWorld(outcomes={(0, "UP"): 1}), make_planner(name)
    world.step(planner.act(world))
    assert decision(planner, world) == ("NIL", 0, {})


@every_searcher
def test_a_win_is_taken_and_a_deadly_reward_is_not(name, learned, write_game):
    game = write_game(
        "coin > Immovable; exit > Door; pit > Immovable",
        f"{WALLS}; coin avatar > killSprite scoreChange=9;"
        "exit avatar > killSprite; avatar pit > killSprite",
        "c > coin; x > exit; p > pit coin coin",
        ["wwwwww/wcA xw/wwpwww", "wwwwww/wcAwxw/wwpwww", "wwwww/w Axw/wwpww"],
        "SpriteCounter stype=exit win=True; SpriteCounter stype=avatar win=False",
    )
    model = fml.TreeModel().fit(fml.collect(game, steps=600)) if learned else None
    for seed in range(3):
        assert fml.play(game, make_planner(name, seed=seed), model=model, level=2).won
        state = model.start(game.reset(1).observe()) if learned else game.reset(1)
        assert make_planner(name, seed=seed).act(state) != "DOWN"


@pytest.fixture
def ambush(write_game, learned):
    """One move to catch a moth, which flies at random: whoever knew where to would catch it."""
    game = write_game(
        "moth > RandomNPC",
        f"{WALLS}; moth wall > stepBack; moth avatar > killSprite",
        "m > moth",
        ["wwww/wA w/w mw/wwww"],
        "SpriteCounter stype=moth win=True; Timeout limit=1 win=False",
    )
    if learned:
        return fml.TreeModel().fit(fml.collect(game, steps=300)).start(game.reset().observe())
    return game.reset()


def foresees(name, state):
    """Whether anything that the planner decides depends on the state's own coming draws."""
    found = [decision(make_planner(name, calls=100), state.copy(seed=it)) for it in range(12)]
    return any(it != found[0] for it in found)


@pytest.mark.slow
@every_planner
def test_no_foresight(name, ambush):
    assert not foresees(name, ambush)


@numba.njit
def copy_without_reseeding(context, source, target, seed):
    copy_used(context, source, target, KEEP_SEED)


def test_a_planner_that_does_not_reseed_would_gain(ambush):
    def wins(copy):
        won = 0
        for seed in range(200):
            state = ambush.copy(seed=seed)
            state.interface = state.interface._replace(copy=copy)
            state.step(make_planner("onestep", seed=seed).act(state))
            won += state.observe().outcome == "win"
        return won

    assert wins(copy_without_reseeding) > 1.5 * wins(ambush.interface.copy) > 0


@pytest.mark.slow
@every_searcher
def test_a_planner_that_does_not_reseed_is_caught(name, ambush, monkeypatch):
    honest = Searcher.act

    def cheat(planner, state):
        state.interface = state.interface._replace(copy=copy_without_reseeding)
        return honest(planner, state)

    monkeypatch.setattr(Searcher, "act", cheat)
    assert foresees(name, ambush)


@every_planner
def test_no_foresight_through_what_is_kept_between_moves(name, start):
    state = start()
    one, other = make_planner(name, calls=150), make_planner(name, calls=150)
    for seed in range(8):
        found = decision(one, state)
        assert decision(other, state.copy(seed=seed)) == found
        state.step(found[0])


def test_an_agent_on_a_model_is_never_shown_the_true_game(fitted):
    game, model = fitted("keyhunt")
    kinds = set()

    class Spy(fml.MCTS):
        def act(self, state):
            kinds.add(type(state))
            return super().act(state)

    fml.play(game, Spy(calls=10), model=model)
    assert kinds == {type(model.start(game.reset().observe()))}


@every_searcher
@pytest.mark.parametrize(
    "budget", [{"calls": 0}, {"calls": 1.5}, {"ms": 0}, {"ms": float("nan")}, {"calls": 9, "ms": 9}]
)
def test_a_bad_budget_is_refused(name, budget):
    with pytest.raises(fml.InputError, match=r"calls|ms"):
        make_planner(name, **budget)
