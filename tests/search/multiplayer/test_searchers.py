import json
import math
import random
from collections import Counter

import numpy as np
import pytest

import fml
from fml.agents.registry import make_planner
from fml.games.versus import against
from fml_search.compiled.deepening.table import ENTRY
from fml_search.multiplayer import deepening, depth_first
from support.gdl import TAKE_AWAY, Walk, load, written


def maze(edges, goals, limit=9, timed=()):
    """Walk from room 0. A room with a goal ends the game; `timed` goals are (room, step, goal)."""
    lines = ["(role you) (init (at 0)) (init (step 0))"]
    lines += [f"(door {a} {b})" for a, b in edges] + [f"(then {n} {n + 1})" for n in range(limit)]
    lines += [f"(<= (prize {value}) (true (at {room})))" for room, value in goals.items()]
    lines += [f"(<= (prize {v}) (true (at {room})) (true (step {n})))" for room, n, v in timed]
    return (
        "\n".join(lines)
        + f"""
    (<= (legal you (go ?b)) (true (at ?a)) (door ?a ?b))
    (<= (next (at ?b)) (does you (go ?b)))
    (<= (next (step ?b)) (true (step ?a)) (then ?a ?b))
    (<= paid (prize ?v)) (<= terminal paid) (<= terminal (true (step {limit})))
    (<= (goal you ?v) (prize ?v)) (<= (goal you 0) (not paid))"""
    )


def one_round(payoffs):
    """All roles move at once, and `payoffs` has their goals by joint move."""
    roles = [f"r{n}" for n in range(len(next(iter(payoffs))))]
    lines = [f"(role {it})" for it in roles]
    lines += ["(<= (next (did ?r ?m)) (does ?r ?m)) (<= terminal (true (did ?r ?m)))"]
    for joint, goals in payoffs.items():
        did = " ".join(
            f"(true (did {role} {move}))" for role, move in zip(roles, joint, strict=True)
        )
        for role, move, goal in zip(roles, joint, goals, strict=True):
            lines.append(f"(legal {role} {move}) (<= (goal {role} {goal}) {did})")
    return "\n".join(lines)


def test_the_formula_has_the_two_inside_the_logarithm():
    from fml_search.compiled.multiplayer.tree import uct_value

    memory = make_planner("uct").tree.memory
    settings = memory.exploration, memory.log_factor
    assert uct_value(100, 5_000, 500, *settings) == pytest.approx(101.85846, abs=1e-5)
    assert uct_value(0, 1, 500, *settings) == pytest.approx(131.41304, abs=1e-5)


def test_the_compiled_search_selects_by_that_formula(tmp_path):
    goals = {"a": 70, "b": 61, "c": 23}
    game = fml.load_game(written(tmp_path, one_round({(k,): (v,) for k, v in goals.items()})))
    visits = Counter(goals.keys())
    for parent in range(3, 300):
        bonus = {it: 50 * math.sqrt(math.log(2 * parent) / visits[it]) for it in goals}
        visits[max(goals, key=lambda it: goals[it] + bonus[it])] += 1
    planner = make_planner("uct", calls=300)
    assert (planner.act(game.reset()), planner.calls_used) == ("a", 300)
    assert planner.root_statistics == {it: (visits[it], goals[it]) for it in goals}


def test_uct_wins_a_won_game_against_itself(tmp_path):
    game = fml.load_game(written(tmp_path, TAKE_AWAY), opponent="uct")
    for seed in range(3):
        result = fml.play(game, fml.MCTS(seed=seed), seed=seed)
        assert (result.won, result.actions[0]) == (True, "(take 1)")


def test_three_who_move_at_once_each_follow_their_own_goal(tmp_path):
    payoffs = {
        (a, b, c): (60 * (a == "x") + 40 * (b == "x"), 60 * (b == "y"), 100 * (c == b))
        for a in "xy"
        for b in "xy"
        for c in "xy"
    }
    game = fml.load_game(written(tmp_path, one_round(payoffs)))
    assert [make_planner("uct").act(game.reset(level)) for level in range(3)] == ["x", "y", "y"]


def test_symmetric_roles_do_not_move_in_lockstep(tmp_path):
    payoffs = {(a, b): (50, 50) for a in "xyz" for b in "xyz"}
    planner = make_planner("uct")
    planner.act(fml.load_game(written(tmp_path, one_round(payoffs))).reset())
    assert len(planner.last_search(1)) == 9


def test_uct_keeps_the_subtree_of_what_was_played_and_frees_the_rest():
    def size(branch):
        return 1 + sum(map(size, branch.children))

    state, planner = load("causeway").reset(), make_planner("uct", calls=3_000)
    state.step(planner.act(state))
    branches = planner.last_search(30)
    for step in range(2):
        played = ", ".join(state.observe().turn.moves)
        (kept,) = (it for it in branches if it.action == played)
        branches = kept.children
        if not step:
            state.step(planner.act(state))
    planner.calls = 10
    planner.act(state)
    assert planner.tree.nodes[0].visits == kept.visits + 10 > 11
    assert size(kept) < planner.tree.memory.node_count <= len(planner.tree.nodes) <= size(kept) + 11
    planner.act(load("causeway").reset())
    assert planner.tree.nodes[0].visits == 10


@pytest.mark.parametrize("seed", range(6))
def test_deepening_finds_the_best_goal_of_a_random_maze(tmp_path, seed):
    rng = random.Random(seed)
    edges = [(room, rng.randrange(25)) for room in range(25) for _ in range(2)]
    goals = {room: rng.randint(1, 60) for room in range(22, 25)}
    timed = [(room, rng.randint(4, 9), rng.randint(50, 99)) for room in range(1, 6)]
    game = fml.load_game(written(tmp_path, maze(edges, goals, timed=timed)))
    (best,) = max(Walk(game).census()[2])
    assert fml.play(game, make_planner("deepening", seed=seed)).score == best


@pytest.fixture
def no_dives(monkeypatch):
    advance = depth_first.DepthFirstSearch.advance

    def only_deepen(self, steps, *rest):
        return advance(self, 0 if self.dfs.shuffles else steps, *rest)

    monkeypatch.setattr(depth_first.DepthFirstSearch, "advance", only_deepen)


def test_the_counter_merges_positions(tmp_path, no_dives):
    edges = [(room, max(0, room + step)) for room in range(40) for step in (-3, -2, -1, 0, 1)]
    text, calls = maze(edges, {40: 100}, limit=50), []
    for extra in ("", "(<= (legal you (go 0)) (true (step 49)))"):  # then time matters to the moves
        state, planner = fml.load_game(written(tmp_path, text + extra)).reset(), fml.MCTS()
        assert (planner.act(state), state.position.timeless() is None) == ("(go 1)", bool(extra))
        calls.append(planner.calls_used)
    assert 5 * calls[0] < calls[1]


def test_merging_does_not_lose_a_plan_that_must_arrive_late(tmp_path, no_dives):
    edges = [(0, 0), (0, 1), (1, 2), (1, 3), (3, 3)]
    game = fml.load_game(written(tmp_path, maze(edges, {2: 40}, timed=[(1, 8, 100)])))
    assert fml.play(game, "deepening").actions == ("(go 0)",) * 7 + ("(go 1)",)


def test_a_plan_counts_only_if_it_replays(monkeypatch):
    state, planner = load("lanterns").reset(), make_planner("deepening")
    planner.act(state)
    plan = planner.plan
    assert [deepening.goal_of_plan(state.position, it) for it in (plan, plan[:-1], [99])] == [
        100,
        -1,
        -1,
    ]
    monkeypatch.setattr(depth_first.DepthFirstSearch, "advance", lambda *_: plan[:-1])
    monkeypatch.setattr(depth_first.DepthFirstSearch, "is_over", False)
    planner.act(state)
    assert planner.plan == []


def test_deepening_follows_its_plan_and_plans_anew_when_led_off_it():
    state, planner = load("lanterns").reset(), make_planner("deepening")
    state.step(planner.act(state))
    rest = {state.position.move_name(0, it) for it in planner.plan}
    planner.act(state)
    assert planner.calls_used == 0
    state.step(min(set(state.action_names) - rest))
    while not state.observe().done:
        state.step(planner.act(state))
    assert (state.observe().score, state.observe().tick) == (100, 7)


def test_a_full_table_and_a_small_budget_still_play(monkeypatch):
    monkeypatch.setattr(deepening.Deepening, "_new_table", lambda _: np.zeros(16, ENTRY))
    assert fml.play(load("lanterns"), "deepening").won
    planner = make_planner("deepening", calls=1)
    planner.act(load("lanterns").reset())
    assert (planner.calls_used, len(planner.plan) > 0) == (1, True)


@pytest.mark.parametrize("name", ["lanterns", "bazaar"])
def test_a_budget_in_time(name):
    planner, state = fml.MCTS(ms=20), load(name).reset()
    assert planner.act(state) in state.action_names
    assert planner.calls_used > 0


@pytest.mark.slow
def test_workers_in_other_processes_play_as_this_one_does(command):
    flags = "--opponent uct --calls 30 --episodes 3 --levels 1 --json"
    played = json.loads(command("play", "causeway", *flags.split()).out)["played"]
    options = {"opponents": "uct", "calls": 30, "episodes": 3, "levels": [1], "workers": 2}
    found = fml.compare("causeway", "uct", **options).episodes
    rows = zip(found.seed, found.score, found.ticks, strict=True)
    assert set(rows) == {(it["seed"], it["score"], it["ticks"]) for it in played}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("play causeway --planner deepening", "choose uct"),
        ("play lanterns --planner rhea", "choose deepening"),
        ("play lanterns --opponent uct", "has one player"),
        ("play lanterns --planner deepening,memory_mb=0", "memory_mb is 0"),
        ("features lanterns", "fml analyze"),
        ("play lanterns --gif a.gif", "has no picture"),
        ("compare lanterns --agent rhea --episodes 1 --workers 1", "choose deepening"),
    ],
)
def test_what_does_not_suit_a_game_is_refused(command, arguments, message):
    ran = command(*arguments.split())
    assert (ran.code, message in ran.err.splitlines()[-1]) == (2, True)


def test_a_plan_may_be_as_long_as_a_game(tmp_path):
    text = (
        " ".join(f"(up {n} {n + 1})" for n in range(1_990))
        + """
        (role r) (init (at 0)) (legal r a) (legal r b)
        (<= (next (at ?y)) (true (at ?x)) (up ?x ?y)) (<= terminal (true (at 1990)))
        (<= (next good) (or (true good) (and (does r b) (true (at 0)))))
        (<= (goal r 100) (true good)) (<= (goal r 0) (not (true good)))"""
    )
    assert fml.MCTS(calls=100).act(fml.load_game(written(tmp_path, text)).reset()) == "b"


@pytest.mark.slow
def test_the_tree_view_of_uct(command, visit, tmp_path):
    path = written(tmp_path, TAKE_AWAY.replace("left", "<img/src=x>"))
    assert command("play", path, "--tree", "tree.html").code == 0
    page = visit((tmp_path / "tree.html").read_text())
    assert page.locator("#fluents li").all_inner_texts() == ["(<img/src=x> 7)", "(turn a)"]
    row = page.locator(".row.played")
    for text in ("(take 1), wait", "goals ", "UCT of a", "best move wait, (take", "+(turn b)"):
        assert text in row.inner_text()
    visits = page.locator("#tree > details > .row .visits").all_inner_texts()
    assert sum(map(int, visits)) == 900
    page.locator(".played + .below > details > .row", has_text="wait, (take 2)").first.click()
    assert page.locator("#fluents li").all_inner_texts() == ["(<img/src=x> 4)", "(turn a)"]


@pytest.mark.slow
def test_the_tree_view_of_deepening(command, visit, tmp_path):
    assert command("play", "lanterns", "--tree", "tree.html").code == 0
    page = visit((tmp_path / "tree.html").read_text())
    row = page.locator(".row.played")
    for text in ("(switch", "plan", "best move (switch", "depth 3", "+(hour 1)"):
        assert text in row.inner_text()
    assert row.locator(".value").inner_text() == "100"
    assert int(row.locator(".visits").inner_text().replace(",", "")) > 4


@pytest.mark.parametrize("opponent", ["uct", "mcts"])
def test_a_copy_of_a_seat_meets_the_replies_of_the_original(opponent):
    state = against(fml.load_game("bazaar"), opponent, calls=5).reset(0, seed=1)
    state.step(state.action_names[0])
    twin = state.copy()
    for seat in (state, twin):
        while not seat.observe().done:
            seat.step(seat.action_names[0])
    assert twin.position.history == state.position.history
