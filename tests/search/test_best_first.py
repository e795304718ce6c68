import os
import subprocess
import sys

import pytest

import fml
from fml_search.best_first.graph import GraphSearch
from support.processes import assert_tests_pass
from support.searches import SECRET
from support.spies import instances_of
from support.table_world import MOVES, TableWorld

# The box has to go away from the hole, round two corners and back. Nothing scores on the way.
DETOUR = "wwwwwwwwwww/w.........w/w.........w/w..wwwww..w/w..bAw....w/w....w.h..w/wwwwwwwwwww"
# Too many positions to search, and no win: the hole is walled in.
YARD = "wwwwwwwwww/wA.....whw/w.b.b..www/w........w/w.b.b.b..w/w........w/w........w/wwwwwwwwww"
TRANSCRIPT = """
import sys
import fml

game = fml.load_game(sys.argv[1])
for level in range(3):
    state, planner = game.reset(level=level), fml.BestFirst(calls=60, memory_mb=1)
    while not state.header.done and state.header.tick < 25:
        state.step(action := planner.act(state))
        print(action, planner.calls_used)
"""


@pytest.fixture
def pushing(write_game):
    """Push a box into the hole. Wasps kill, and fly at random."""

    def write(*levels, limit=300):
        return write_game(
            "floor > Immovable;"
            "hole > Immovable; box > Passive; wasp > RandomNPC; avatar > MovingAvatar",
            "avatar wall > stepBack; box avatar > bounceForward; box wall box > undoAll;"
            "hole box > killSprite; wasp wall box > stepBack; avatar wasp > killSprite",
            ". > floor; A > avatar; b > box; h > hole; x > wasp",
            levels,
            "SpriteCounter stype=avatar limit=0 win=False;"
            f"SpriteCounter stype=hole limit=0 win=True; Timeout limit={limit} win=False",
        )

    return write


def play_on(state, planner):
    """Return the action and the calls of each move up to the episode's end."""
    moves = []
    while not state.header.done:
        state.step(action := planner.act(state))
        moves.append((action, planner.calls_used))
    return moves


def won(state):
    return state.observe().outcome == "win"


def size(planner):
    return sum(it.visits for it in planner.root_statistics.values())


def test_solves_a_puzzle_that_rollouts_do_not(pushing):
    game = pushing(DETOUR, limit=80)
    assert fml.play(game, fml.BestFirst(calls=200)).won
    assert not fml.play(game, fml.MCTS(calls=200, preset="sample")).won


def test_keeps_its_graph_between_moves(pushing):
    game = pushing(DETOUR)
    at_once = play_on(game.reset(), fml.BestFirst(calls=100_000))
    state = game.reset()
    bit_by_bit = play_on(state, fml.BestFirst(calls=20))
    assert won(state)
    assert max(calls for _, calls in bit_by_bit) == 20
    waited = len(bit_by_bit) - len(at_once)
    assert waited > 5
    assert [it for it, _ in bit_by_bit] == ["NIL"] * waited + [it for it, _ in at_once]


def test_follows_a_winning_plan_without_further_search(pushing):
    state, planner = pushing(DETOUR).reset(), fml.BestFirst(calls=100_000)
    state.step(planner.act(state))
    plan, branches = [], planner.last_search(999)[0].children
    while branches:
        (branch,) = branches
        assert branch.notes == ("winning plan",)
        plan.append(branch.action)
        branches = branch.children
    assert play_on(state, planner) == [(action, 0) for action in plan]
    assert won(state)


@pytest.mark.parametrize("meddling", ["another action", "another tick", "another level"])
def test_replans_when_the_real_state_differs(pushing, meddling):
    game = pushing("wwwwwww/wA.b.hw/wwwwwww", "wwwwwww/wh.bA.w/wwwwwww")
    state, planner = game.reset(), fml.BestFirst()
    assert planner.act(state) == "RIGHT"
    if meddling == "another level":  # the tick and the last action fit, but the position does not
        state = game.reset(level=1)
    state.step("LEFT" if meddling == "another action" else "RIGHT")
    if meddling == "another tick":
        state.step("LEFT")
    (_, calls), *_ = play_on(state, planner)
    assert calls > 0
    assert won(state)


def test_reset_repeats_the_episode(pushing):
    game, planner = pushing(DETOUR), fml.BestFirst(calls=50)
    first = play_on(game.reset(), planner)
    planner.reset()
    assert play_on(game.reset(), planner) == first


def test_the_memory_cap_holds_and_play_goes_on_past_it(pushing, monkeypatch):
    graphs = instances_of(GraphSearch, monkeypatch)
    state, planner = pushing(YARD).reset(), fml.BestFirst(calls=5_000, memory_mb=1)
    sizes = []
    for _ in range(30):
        state.step(planner.act(state))
        assert planner.calls_used == 5_000
        sizes.append(size(planner))
    assert sizes != sorted(sizes)  # the graph has been emptied
    assert max(sizes[-10:]) > 1_000
    assert sum(it.nbytes for it in graphs[-1].arrays[:-1]) < 1_010_000


def test_the_graph_tells_its_owner_how_the_search_stands(pushing, monkeypatch):
    graphs = instances_of(GraphSearch, monkeypatch)

    def status(level, calls):
        planner = fml.BestFirst(calls=calls)
        action = planner.act(pushing(level).reset())
        (notes,) = (it.notes for it in planner.last_search(1) if it.action == action)
        flags = (it for it in ("exhausted", "mispredictions") if getattr(graphs[-1].memory, it))
        return {*notes, *flags}

    assert status("wwwww/wAbhw/wwwww", 900) == {"winning plan"}
    assert status(YARD, 900) == {"waiting"}
    assert status("wwwww/wbAhw/wwwww", 900) == {"waiting", "exhausted"}
    assert GraphSearch().branches(MOVES, 1) == []


def test_sets_out_for_the_best_score_before_time_runs_out(write_game):
    game = write_game(
        "floor > Immovable;"
        "coin > Immovable; box > Passive; hole > Immovable; avatar > MovingAvatar",
        "avatar wall > stepBack; box avatar > bounceForward; box wall box > undoAll;"
        "coin avatar > killSprite scoreChange=1",
        ". > floor; A > avatar; b > box; h > hole; c > coin",
        [YARD.replace("w........w/ww", "w.......cw/ww")],
    )
    assert fml.play(game, fml.BestFirst(calls=500)).score == 1


def test_waits_for_a_slide_to_end(write_game):
    game = write_game(
        "floor > Immovable;"
        "hole > Immovable; puck > Missile orientation=RIGHT; box > Passive; avatar > MovingAvatar",
        "avatar wall > stepBack; box avatar > transformTo stype=puck; hole puck > killSprite",
        ". > floor; A > avatar; b > box; h > hole",
        ["w" * 24 + "/wAb" + "." * 19 + "hw/w" + "." * 22 + "w/" + "w" * 24],
        "SpriteCounter stype=hole limit=0 win=True",
    )
    planner = fml.BestFirst(calls=300)
    assert planner.act(game.reset()) == "RIGHT"
    assert planner.last_search(1)[0].notes == ("winning plan",)


def test_wins_among_random_enemies(pushing):
    game = pushing("wwwwwwwwww/w........w/wA.b....hw/w........w/w...x....w/wwwwwwwwww")
    assert sum(fml.play(game, fml.BestFirst(seed=it), seed=it).won for it in range(10)) >= 8


def test_needs_no_facts_and_follows_the_legal_actions():
    rewards = {(tick, action): 2.0**tick for tick, action in enumerate(SECRET)}
    world = TableWorld(rewards, {(10, "USE"): 1}, legal={10: ("USE",)})
    moves = play_on(world, fml.BestFirst())
    assert world.header.outcome == 1
    assert "USE" not in [action for action, _ in moves[:10]]


@pytest.mark.parametrize("calls", [1, 2, 7])
def test_the_smallest_budgets_hold(pushing, calls):
    for level in YARD, YARD.replace("wA.....", "wA....x"):
        moves = play_on(pushing(level, limit=60).reset(), fml.BestFirst(calls=calls))
        assert max(used for _, used in moves) == calls


def test_wins_on_a_learned_model(fitted):
    game, model = fitted("crates")
    assert fml.play(game, fml.BestFirst(), model=model, level=3).won


def test_does_not_wait_long_for_a_win_that_a_learned_model_has_never_seen(pushing):
    game = pushing(YARD, limit=1_000)
    model = fml.TreeModel().fit(fml.collect(game, levels=[0], steps=500))
    state, planner = game.reset(), fml.BestFirst(calls=100)
    model_state, actions = model.start(state.observe()), set()
    for _ in range(120):
        state.step(action := planner.act(model_state))
        model_state.follow(action, state.observe())
        actions.add(action)
    assert actions != {"NIL"}


@pytest.mark.parametrize("memory_mb", [0, 8_001, 1.5])
def test_a_bad_memory_cap_is_refused(memory_mb):
    with pytest.raises(fml.InputError, match="memory_mb"):
        fml.BestFirst(memory_mb=memory_mb)


@pytest.mark.slow
def test_plays_the_same_uncompiled_where_every_index_is_checked(pushing, tmp_path):
    pushing("wwwwww/wA...w/w.b..w/w...hw/wwwwww", "wwwwww/wAb.hw/w...xw/wwwwww", YARD)
    command = [sys.executable, "-W", "ignore", "-c", TRANSCRIPT, tmp_path / "tiny.txt"]
    compiled, uncompiled = (
        subprocess.check_output(command, env=os.environ | {"NUMBA_DISABLE_JIT": off}).splitlines()
        for off in "01"
    )
    assert len(compiled) > 25
    assert compiled == uncompiled


@pytest.mark.slow
def test_these_tests_pass_with_bounds_checked():
    chosen = "not (bounds or uncompiled or learned or rollouts)"
    assert_tests_pass(__file__, "-k", chosen, NUMBA_BOUNDSCHECK="1")
