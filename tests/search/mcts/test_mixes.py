"""Any mix of options plays legally within its budget, however little room the search has."""

import math
import os
import random

import msgspec
import pytest

import fml
from fml_search.mcts import tree_search
from fml_search.mcts.options import MCTSOptions
from support.episodes import BUNDLED
from support.place_world import PlaceWorld, Way
from support.processes import assert_tests_pass
from support.searches import tree_size

UNCOMPILED = os.environ.get("NUMBA_DISABLE_JIT") == "1"
LEARNED = ["gallery", "keyhunt"]


def any_value(kind, draw):
    match kind:
        case msgspec.inspect.LiteralType():
            return draw.choice(kind.values)
        case msgspec.inspect.IntType():
            return draw.choice([kind.ge, min(kind.ge + 2, kind.le), min(10, kind.le), kind.le])
        case msgspec.inspect.FloatType():
            return draw.choice([kind.ge, draw.uniform(kind.ge, min(kind.le, 2)), kind.le])
    return draw.random() < 0.6


def assert_sound(branches):
    assert len({branch.action for branch in branches}) == len(branches)
    for branch in branches:
        assert 0 <= branch.visits < math.inf
        assert math.isfinite(branch.value)
        assert_sound(branch.children)


def play_mixes(game, model, monkeypatch):
    draw = random.Random(f"{game.name} {model is None}")
    fields = msgspec.inspect.type_info(MCTSOptions).fields
    for _ in range(4 if UNCOMPILED else 60):
        options = {field.name: any_value(field.type, draw) for field in fields}
        options["calls"] = draw.choice([1, 2, 5, 13, 40, 160 if UNCOMPILED else 600])
        room = {
            "MAX_NODES": draw.choice([1, 3, 8, 50, 10_000]),
            "CACHE_BYTES": draw.choice([64, 2**15, 2**22]),
        }
        for name, value in room.items():
            monkeypatch.setattr(tree_search, name, value)
        planner = fml.MCTS(seed=draw.randrange(1000), **options)
        real = game.reset(draw.choice(game.levels), seed=draw.randrange(1000))
        state = model.start(real.observe()) if model else real
        print(options, room)  # pytest shows it on a failure
        for _ in range(3 if UNCOMPILED else 6):
            before = state.buffer[: state.header.used].tobytes()
            legal = state.observe().actions
            action = planner.act(state)
            by_graph = planner.algorithm == "graph search"  # it may wait, or follow a plan
            assert action in legal or (action == "NIL" and (options["may_wait"] or by_graph))
            assert int(not by_graph) <= planner.calls_used <= options["calls"]
            assert state.buffer[: state.header.used].tobytes() == before
            assert_sound(planner.last_search(2))
            action = draw.choice([action, action, draw.choice(legal), "NIL"])
            real.step(action)
            if real.header.done:
                break
            if model:
                state.follow(action, real.observe())


@pytest.mark.parametrize("name", BUNDLED)
def test_random_mixes_on_a_true_game(name, monkeypatch):
    play_mixes(fml.load_game(name), None, monkeypatch)


@pytest.mark.parametrize("name", LEARNED)
def test_random_mixes_on_a_learned_model(name, fitted, monkeypatch):
    game = fml.load_game(name)
    model = fml.TreeModel().fit(fml.collect(game, steps=60)) if UNCOMPILED else fitted(name)[1]
    play_mixes(game, model, monkeypatch)


@pytest.mark.slow
@pytest.mark.parametrize("which", ["true_game and keyhunt", "random_mixes"])
def test_no_index_is_out_of_bounds_when_the_mixes_run_uncompiled(which):
    assert_tests_pass(__file__, "-k", f"{which} and not uncompiled", NUMBA_DISABLE_JIT="1")


@pytest.mark.parametrize("preset", ["sample", "maastcts2"])
def test_the_search_goes_on_when_its_tree_is_full(preset, monkeypatch):
    monkeypatch.setattr(tree_search, "MAX_NODES", 60)
    world = PlaceWorld({("start", "RIGHT"): Way("start", 1)})
    planner = fml.MCTS(preset=preset, calls=3000)
    for _ in range(20):
        assert planner.act(world) == "RIGHT"
        assert planner.calls_used == 3000
        assert tree_size(planner.last_search(60)) == 59
        world.step("RIGHT")
