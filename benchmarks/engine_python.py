"""Microseconds for a `copy` and a `step` called from Python.

    python benchmarks/engine_python.py

Each copy replaces the state that it was made of and takes a random action; after 10 of them play
returns to the start of level 0. One core, CPU time.
"""

import random
from functools import partial
from statistics import median

import fml
import suites
from engine_rollouts import DEPTH, best_rate
from fml_engine.contract.state import State


def draw_plays(root: State) -> list[list[str]]:
    """Return random plays that stop where the game does, since a step after that costs nothing."""
    chance, plays = random.Random(0), []
    for _ in range(20):
        state, play = root.copy(), []
        while len(play) < DEPTH and not (seen := state.observe()).done:
            play.append(chance.choice(seen.actions or ("NIL",)))
            state.step(play[-1])
        plays.append(play)
    return plays


def copy_and_step(root: State, plays: list[list[str]], count: int) -> int:
    steps = 0
    for number in range(count):
        state, play = root, plays[number % len(plays)]
        for action in play:
            state = state.copy()
            state.step(action)
        steps += len(play)
    return steps


def main() -> None:
    args = suites.parse(__doc__, "all-122")
    costs = []
    for name in args.games:
        root = fml.load_game(suites.game_file(args, name)).reset()
        costs.append(1e6 / best_rate(partial(copy_and_step, root, draw_plays(root)), 0.15))
        print(f"{name:<20}{costs[-1]:>8.1f}", flush=True)
    print(f"\n{'median':<20}{median(costs):>8.1f} microseconds")


if __name__ == "__main__":
    main()
