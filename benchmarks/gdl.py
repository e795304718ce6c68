"""General game playing: python benchmarks/gdl.py [JOB ...], with the jobs at the end"""

import itertools
import os
import random
import statistics
import sys
import time
from pathlib import Path

import fml
from fml.agents.registry import make_planner
from fml.common.intervals import pooled_share
from fml.models.learners.registry import LEARNERS, make_learner
from fml_search.multiplayer.tree import JointTree
from fml_search.timer import time_had_ns

GAMES = Path(__file__).resolve().parents[2] / "shared" / "gdl"
LARGE = Path(__file__).with_name("gdl_games")
GENERATED_PYTHON = {  # playouts a second
    "ticTacToe": 13_000,
    "connectFour": 1_900,
    "eightPuzzle": 90,
    "peg": 260,
    "breakthroughSmall": 430,
    "breakthrough": 60,
}
SECONDS = dict.fromkeys(["maze", "buttons", "blocks", "hanoi"], 10)
SECONDS |= dict.fromkeys(["eightPuzzle", "peg", "knightsTour"], 120)


def load(name, opponent=None):
    return fml.load_game(GAMES / f"{name}.kif", opponent=opponent)


class Perfect:
    """Plays a random one of the moves with the best minimax value."""

    values = {}  # noqa: RUF012

    def __init__(self, seed):
        self._chance = random.Random(seed)

    def act(self, state):
        rated = {joint: self._value(child) for joint, child in self._children(state.position)}
        best = (min if state.player else max)(rated.values())
        joint = self._chance.choice([it for it, value in rated.items() if value == best])
        return state.position.move_name(state.player, joint[state.player])

    def _children(self, position):
        for joint in itertools.product(position.moves(0), position.moves(1)):
            (child := position.copy()).play(joint)
            yield joint, child

    def _value(self, position):
        if (key := tuple(position.facts(0))) not in self.values:
            below = [self._value(child) for _, child in self._children(position)]
            choose = max if "(control xplayer)" in key else min
            self.values[key] = choose(below, default=position.goal(0))
        return self.values[key]


def matches(game, planner, count, model=None):
    """In each seat in turn."""
    results = [fml.play(game, planner, model=model, level=n % 2, seed=n) for n in range(count)]
    wins, losses = (sum(it.outcome == own for it in results) for own in ("win", "loss"))
    points = pooled_share([it.score / 100 for it in results], [1] * count)
    illegal = f", {sum(it.illegal_moves for it in results)} illegal moves" if model else ""
    return f"{wins} won, {count - wins - losses} drawn, {losses} lost; points {points}{illegal}"


def speed():
    ratios = []
    load("maze")
    for name, theirs in GENERATED_PYTHON.items():
        start = time.perf_counter()
        position, tree = load(name).reset().position, JointTree(0, 1_000)
        loading = time.perf_counter() - start
        tree.memory.tree_depth = 0  # so each simulation is one playout from the start
        tree.grow(position, 0, 1, 2**62)
        start = time.process_time()
        ours = tree.grow(position, 0, 10**9, time_had_ns() + 10**9)
        ours /= time.process_time() - start
        ratios.append(ours / theirs)
        print(f"{name}: loads in {loading:.2f} s; {ours:,.0f} playouts/s, {ratios[-1]:.0f}x")
    print(f"geometric mean: {statistics.geometric_mean(ratios):.0f}x")


def large():
    """Load the games that are too large to ground as written, and count the first chess moves."""
    fml.play(fml.load_game("lanterns"), "uct,calls=1")
    for path in sorted(LARGE.glob("*.kif")):
        start = sum(os.times()[:4])  # with that of clingo
        position, tree = fml.load_game(path).reset().position, JointTree(0, 1_000)
        loading, start = sum(os.times()[:4]) - start, time.process_time()
        tree.memory.tree_depth = 0
        playouts = tree.grow(position, 0, 10**9, time_had_ns() + 2 * 10**9)
        rate = playouts / (time.process_time() - start)
        print(f"{path.stem}: loads in {loading:.1f} s; {rate:,.0f} playouts/s")
        if path.stem == "chess":
            print("  sequences of 1 to 4 moves:", [sequences(position, n) for n in range(1, 5)])


def sequences(position, length):
    joints = list(itertools.product(position.moves(0), position.moves(1)))
    if length == 1:
        return len(joints)
    children = [position.copy() for _ in joints]
    for child, joint in zip(children, joints, strict=True):
        child.play(joint)
    return sum(sequences(it, length - 1) for it in children)


def puzzles():
    fml.play(fml.load_game("lanterns"), "deepening")
    for name, seconds in SECONDS.items():
        runs = []
        for seed in range(3):
            start = time.process_time()
            result = fml.play(load(name), make_planner("deepening", ms=1_000 * seconds, seed=seed))
            runs.append(
                f"{result.score:g} in {result.ticks} moves, {time.process_time() - start:.2f} s"
            )
        print(f"{name}: {'; '.join(runs)}")


def play():
    print("ticTacToe against minimax:", matches(load("ticTacToe", Perfect), "uct,calls=5000", 100))
    for name in ("connectFour", "breakthroughSmall"):
        print(f"{name} against random:", matches(load(name), "uct", 200))


def learned():
    data = fml.collect(load("ticTacToe"))
    for learner in LEARNERS:
        model = make_learner(learner).fit(data)
        print(
            f"{learner} against the true rules:",
            matches(load("ticTacToe", "uct"), "uct", 200, model),
        )


def accuracy():
    for name in ("ticTacToe", "nim1", "connectFour", "breakthroughSmall"):
        data, start = fml.collect(game := load(name)), time.process_time()
        model, seconds = fml.TreeModel().fit(data), time.process_time() - start
        found = fml.evaluate(model, game)
        figures = found.fluents.model, found.legal_moves.model, found.goals.model
        figures += found.endings.any.precision, found.endings.any.recall
        shares = ", ".join(f"{it.value:.3f}" for it in figures)
        print(
            f"{name}: fits in {seconds:.0f} s; fluents, legal, goals, precision, recall: {shares}"
        )
        print("  against random:", matches(game, "uct", 40, model))


if __name__ == "__main__":
    for part in sys.argv[1:] or ["speed", "large", "puzzles", "play", "learned", "accuracy"]:
        globals()[part]()
