"""General game playing: the speed of the reasoner, its planners, and learned rules."""

import itertools
import os
import random
import time
from collections.abc import Iterator
from typing import Any, ClassVar

import fml
from fml.agents.registry import make_planner
from fml.common.intervals import pooled_share
from fml.models.learners.registry import make_learner
from fml_engine.contract.state import Game
from fml_search.multiplayer.tree import JointTree
from fml_search.timer import time_had_ns
from harness import paths
from harness.results import Row
from measures.summaries import with_interval

GENERATED_PYTHON = {  # playouts a second
    "ticTacToe": 13_000,
    "connectFour": 1_900,
    "eightPuzzle": 90,
    "peg": 260,
    "breakthroughSmall": 430,
    "breakthrough": 60,
}


class Perfect:
    """Plays a random one of the moves with the best minimax value."""

    values: ClassVar[dict[tuple[str, ...], float]] = {}

    def __init__(self, seed: int) -> None:
        self._chance = random.Random(seed)

    def act(self, state: Any) -> str:
        rated = {joint: self._value(child) for joint, child in self._children(state.position)}
        best = (min if state.player else max)(rated.values())
        joint = self._chance.choice([it for it, value in rated.items() if value == best])
        return state.position.move_name(state.player, joint[state.player])

    def _children(self, position: Any) -> Iterator[tuple[tuple[int, int], Any]]:
        for joint in itertools.product(position.moves(0), position.moves(1)):
            (child := position.copy()).play(joint)
            yield joint, child

    def _value(self, position: Any) -> float:
        if (key := tuple(position.facts(0))) not in self.values:
            below = [self._value(child) for _, child in self._children(position)]
            choose = max if "(control xplayer)" in key else min
            self.values[key] = choose(below, default=position.goal(0))
        return self.values[key]


def speed(name: str) -> Row:
    rate = _playouts_per_second(_load(name).reset().position, 1)
    return {"playouts_per_second": rate, "times_python": rate / GENERATED_PYTHON[name]}


def large(name: str) -> Row:
    """Load a game that is too large to ground as written. In chess, count the first moves."""
    fml.play(fml.load_game("lanterns"), "uct,calls=1")  # loads the compiled code
    start = sum(os.times()[:4])  # with that of clingo
    position = fml.load_game(paths.BENCHMARKS / "gdl_games" / f"{name}.kif").reset().position
    row = {"load_seconds": sum(os.times()[:4]) - start}
    row["playouts_per_second"] = _playouts_per_second(position, 2)
    if name == "chess":
        row |= {f"sequences_of_{length}": _sequences(position, length) for length in range(1, 5)}
    return row


def puzzle(name: str, seconds: dict[str, int]) -> Row:
    """Play three seeds, with a move's budget in `seconds`, and time the whole games."""
    fml.play(fml.load_game("lanterns"), "deepening")  # loads the compiled code
    goals, times = [], []
    for seed in range(3):
        start = time.process_time()
        planner = make_planner("deepening", ms=1_000 * seconds.get(name, 10), seed=seed)
        goals.append(round(fml.play(_load(name), planner).score))
        times.append(time.process_time() - start)
    return {"lowest_goal": min(goals), "least_seconds": min(times), "most_seconds": max(times)}


def against_minimax(name: str, games: int = 100) -> Row:
    return _matches(_load(name, Perfect), "uct,calls=5000", games)


def against_random(name: str, games: int = 200) -> Row:
    return _matches(_load(name), "uct", games)


def against_true_rules(learner: str, steps: int = 20_000, games: int = 200) -> Row:
    """Let `uct` on a learner's ticTacToe play `uct` on the rules."""
    model = make_learner(learner).fit(fml.collect(_load("ticTacToe"), steps=steps))
    return _matches(_load("ticTacToe", "uct"), "uct", games, model)


def accuracy(name: str, steps: int = 20_000, games: int = 40) -> Row:
    game = _load(name)
    model = fml.TreeModel().fit(fml.collect(game, steps=steps))
    found = fml.evaluate(model, game)
    return {
        "fluents": found.fluents.model.value,
        "legal_moves": found.legal_moves.model.value,
        "goals": found.goals.model.value,
        "ending_precision": found.endings.any.precision.value,
        "ending_recall": found.endings.any.recall.value,
    } | _matches(game, "uct", games, model)


def _load(name: str, opponent: Any = None) -> Game:
    return fml.load_game(paths.reference("gdl") / f"{name}.kif", opponent=opponent)


def _matches(game: Game, planner: str, count: int, model: Any = None) -> Row:
    """Play in each seat in turn."""
    results = [fml.play(game, planner, model=model, level=n % 2, seed=n) for n in range(count)]
    won, lost = (sum(it.outcome == own for it in results) for own in ("win", "loss"))
    row = {"games": count, "won": won, "drawn": count - won - lost, "lost": lost}
    row |= with_interval("points", pooled_share([it.score / 100 for it in results], [1] * count))
    return row | ({"illegal_moves": sum(it.illegal_moves for it in results)} if model else {})


def _playouts_per_second(position: Any, seconds: int) -> float:
    tree = JointTree(0, 1_000)
    tree.memory.tree_depth = 0  # so each simulation is one playout from the start
    tree.grow(position, 0, 1, 2**62)
    start = time.process_time()
    playouts = tree.grow(position, 0, 10**9, time_had_ns() + seconds * 10**9)
    return playouts / (time.process_time() - start)


def _sequences(position: Any, length: int) -> int:
    joints = list(itertools.product(position.moves(0), position.moves(1)))
    if length == 1:
        return len(joints)
    children = [position.copy() for _ in joints]
    for child, joint in zip(children, joints, strict=True):
        child.play(joint)
    return sum(_sequences(it, length - 1) for it in children)
