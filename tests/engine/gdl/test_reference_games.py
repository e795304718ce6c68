"""The check values of the reference games."""

import itertools

import pytest

import fml
from fml.agents.registry import make_planner
from support.gdl import Walk, analysed, load, minimax, renamed, written

PATHS = {
    "maze": [1, 1, 2, 3, 5, 8, 12],
    "buttons": [3, 9, 27, 81, 243, 729],
    "blocks": [2, 7, 14],
    "hanoi": [2, 6, 16, 46, 130, 376],
    "eightPuzzle": [2, 6, 16, 48, 128, 384],
    "peg": [4, 12, 60, 400, 2_960, 24_600],
    "knightsTour": [2, 12, 45, 150, 519, 1_649],
    "ticTacToe": [9, 72, 504, 3_024, 15_120, 54_720],
    "nim1": [12, 115, 866, 5_082, 23_096],
    "connectFour": [8, 64, 512, 4_096, 32_768, 262_144, 2_097_144],
    "breakthroughSmall": [16, 256, 4_308, 71_478],
    "breakthrough": [22, 484, 11_132],
    "roshambo2": [16, 256, 4_096, 65_536, 1_048_576, 16_528_384],
    "blocker": [256, 50_640, 7_472_640],
    "3pConnectFour": [8, 64, 512, 4_096, 32_768, 262_144],
}
CENSUS = {  # states, terminal ones, games, and those with certain goals
    "maze": (42, 10, 33, {(100,): 3}),
    "buttons": (32, 8, 729, {(100,): 2}),
    "blocks": (16, 7, 14, {(100,): 1}),
    "hanoi": (2_753, 243, 211_537_502_062_980, {(100,): 1}),
    "ticTacToe": (5_478, 958, 255_168, {(100, 0): 131_184, (0, 100): 77_904, (50, 50): 46_080}),
    "nim1": (344, 2, 929_718, {}),
    "roshambo2": (180, 55, 50_402_564_416, dict.fromkeys([(100, 0), (0, 100)], 20_053_729_440)),
}
SLIDES = "23 22 12 11 21 31 32 22 12 11 21 31 32 22 12 13 23 33 32 22 12 13 23 22 12 11 21 22 32 33"
TOUR = (
    "11 23 15 34 55 63 51 32 13 21 42 61 53 65 44 25 33 12 24 45 64 52 31 43 22 14 35 54 62 41 22"
)
SOLUTIONS = [
    ("maze", ["move", "move", "grab", "move", "move", "drop"]),
    ("buttons", list("abacba")),
    ("buttons", list("abcaba")),
    ("blocks", ["(u c a)", "(s b c)", "(s a b)"]),
    ("eightPuzzle", [f"(move {' '.join(it)})" for it in SLIDES.split()]),
    ("knightsTour", [f"(move {' '.join(a + b)})" for a, b in itertools.pairwise(TOUR.split())]),
]
ANALYSES = {  # successors with their ends, and counters
    "maze": ({"succ": "1 10"}, {"step": 9}),
    "buttons": ({"successor": "1 7"}, {"step": 6}),
    "blocks": ({"successor": "1 4"}, {"step": 3}),
    "hanoi": ({"successor": "s0 s31"}, {"step": 31}),
    "eightPuzzle": ({"successor": "0 60", "succ": "1 3", "pred": None}, {"step": 60}),
    "peg": ({"succ": "s1 s32", "nc": "c1 c7", "nr": "a g", "pc": None, "pr": None}, {"pegs": None}),
    "knightsTour": ({}, {"movecount": None}),
    "roshambo2": ({"succ": "s0 s10"}, {"step": 9}),
    "nim1": ({"succ": "0 27"}, {}),
    "connectFour": ({"succ": "1 8"}, {}),
    "breakthrough": ({"succ": "1 8"}, {}),
    "3pConnectFour": ({"plusplus": "1 8"}, {}),
    "breakthroughSmall": ({"plusplus": "1 6"}, {}),
    "ticTacToe": ({}, {}),
    "blocker": ({}, {}),
}
EDGES = {
    "case_1b": [0, 100],
    "case_3c": [100],
    "case_5a": [100],
    "case_5c": [100],
    "case_5e": [100] * 7,
    "distinct_beginning_rule": [100] * 2,
}


@pytest.fixture
def game(shared):
    return lambda name: load(shared / "gdl" / f"{name}.kif")


@pytest.mark.parametrize("name", PATHS)
def test_paths(game, name):
    assert Walk(game(name)).paths(len(PATHS[name])) == PATHS[name]


@pytest.mark.parametrize("name", CENSUS)
def test_states_and_games(game, name):
    states, ends, outcomes = Walk(game(name)).census()
    some = {goals: outcomes[goals] for goals in CENSUS[name][3]}
    assert (states, ends, outcomes.total(), some) == CENSUS[name]


@pytest.mark.parametrize(("name", "moves"), SOLUTIONS)
def test_solutions(game, name, moves):
    state = game(name).reset()
    for move in moves:
        assert not state.observe().done
        state.step(move)
    assert (state.observe().score, state.observe().outcome) == (100, "win")


@pytest.mark.parametrize("name", EDGES)
def test_edge_cases(game, name):
    start, goals = game(f"edge/{name}").reset(), {}
    for move in start.observe().actions:
        (state := start.copy()).step(move)
        assert state.observe().done
        goals[move] = state.observe().score
    assert sorted(goals.values()) == EDGES[name]
    assert goals.get("win", 100) == 100


def test_the_values_of_nim_and_tic_tac_toe(game):
    winning, known = [], {}
    for move in game("nim1").reset().action_names:
        (state := game("nim1").reset()).step(move)
        winning += [move] * (minimax(state.position, known) == 100)
    assert winning == ["(reduce d 0)"]
    assert minimax(game("ticTacToe").reset().position, {}) == 50


def test_three_players_get_100_50_and_0(game):
    for seed in range(5):
        *_, last = fml.play(game("3pConnectFour"), "random", seed=seed).observations(
            game("3pConnectFour")
        )
        winner = last.turn.goals.index(100)
        assert (last.turn.goals[winner - 1], last.turn.goals[winner - 2]) == (50, 0)


@pytest.mark.slow
def test_the_eight_puzzle_has_181440_boards(game):
    walk = Walk(game("eightPuzzle"))
    start = walk.start.timeless()
    boards, layer, solved_at = set(), [start.buffer], []
    while layer:
        fresh = {start.rules.hash(start.context, it): it for it in layer}
        layer = [it for key, it in fresh.items() if key not in boards]
        solved_at.append(any(walk.legal(it) == [[]] for it in layer))
        boards.update(fresh)
        layer = [child for state in layer for _, child in walk.children(state)]
    assert (len(boards), solved_at.index(True)) == (181_440, 30)


@pytest.mark.parametrize("name", ANALYSES)
def test_analyses_with_all_symbols_renamed(shared, tmp_path, name):
    text, names = renamed((shared / "gdl" / f"{name}.kif").read_text())
    if name == "knightsTour":  # whose goals are facts
        text += f"(<= (goal {names['robot']} 0) terminal)"
    found, (successors, counters) = analysed(written(tmp_path, text)), ANALYSES[name]
    assert set(found.successors) == {names[it] for it in successors}
    assert found.counters == {names[it]: limit for it, limit in counters.items()}
    for relation, ends in successors.items():
        first, second = (found.domains[f"{names[relation]}/2:{place}"] for place in (1, 2))
        if ends:
            assert [first.minimum, second.maximum] == [names.get(it, it) for it in ends.split()]


@pytest.mark.parametrize(
    ("name", "moves"), {"maze": 6, "buttons": 6, "blocks": 3, "hanoi": 31}.items()
)
def test_the_default_planner_solves_the_small_puzzles(game, name, moves):
    result = fml.play(game(name), fml.MCTS())
    assert (result.score, result.ticks) == (100, moves)


@pytest.mark.slow
@pytest.mark.parametrize(("name", "moves"), {"peg": 31, "knightsTour": 30}.items())
def test_the_large_puzzles_are_solved(game, name, moves):
    result = fml.play(game(name), make_planner("deepening", calls=50_000))
    assert (result.score, result.ticks) == (100, moves)


@pytest.mark.slow
def test_tic_tac_toe_is_learned_exactly(game):
    model = fml.TreeModel().fit(fml.collect(game("ticTacToe"), steps=5_000))
    figures = fml.evaluate(model, game("ticTacToe"), steps=1_000)
    assert (figures.legal_moves.model.value, figures.fluents.model.value) == (1, 1)
    assert figures.exact.model.value > 0.995
