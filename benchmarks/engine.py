"""Steps a second of the VGDL engine, beside those of the Java framework.

    python benchmarks/engine.py
    python benchmarks/engine.py planning-20 painter

A rollout is one copy and up to 10 random steps from the start of level 0, all in compiled code,
on one core, in CPU time. The Java figures come from the reference material and are scaled to this
machine by the time of a sorting loop, so a ratio is good to about 30%. The loop and the games are
timed in several rounds, and the best time of each counts, since a shared machine has slow spells.
"""

import argparse
import csv
import random
import time
from collections.abc import Callable
from statistics import geometric_mean

import fml
import suites
from engine_rollouts import steps_per_second
from fml_engine.contract.state import State

REFERENCE_SORT_SECONDS = 0.36


def sort_seconds() -> float:
    times = []
    for _ in range(9):
        start = time.process_time()
        sorted(random.Random(0).sample(range(10**6), 300_000))
        times.append(time.process_time() - start)
    return min(times)


def compare_with_java(
    description: str,
    suite: str,
    parser: argparse.ArgumentParser,
    state_of: Callable[[argparse.Namespace, str], State],
) -> None:
    """Read the command line, and time the state that `state_of` gives for each game."""
    parser.add_argument("--seconds", type=float, default=0.1, help="a game, in each round")
    parser.add_argument("--rounds", type=int, default=3)
    args = suites.parse(description, suite, parser)
    with (args.reference / "reference-speed.csv").open() as file:
        java = {row["game"]: float(row["steps_per_second"]) for row in csv.DictReader(file)}
    if untimed := [name for name in args.games if name not in java]:
        parser.error(f"reference-speed.csv has no figure for {untimed[0]!r}; leave it out")

    states = {name: state_of(args, name) for name in args.games}
    scale, rates = 0.0, dict.fromkeys(states, 0.0)
    for _ in range(max(1, args.rounds)):
        scale = max(scale, REFERENCE_SORT_SECONDS / sort_seconds())
        for name, state in states.items():
            rates[name] = max(rates[name], steps_per_second(state, args.seconds))
    print(f"This machine runs the sorting loop {scale:.2f} times as fast as the reference's.\n")
    print(f"{'game':<20}{'steps/s':>12}{'Java, scaled':>14}{'ratio':>9}")
    for name in rates:
        print_row(name, rates[name], java[name] * scale)
    print()
    ratios = {name: rates[name] / java[name] / scale for name in rates}
    print_row(
        "geometric mean",
        geometric_mean(rates.values()),
        geometric_mean(java[name] * scale for name in rates),
    )
    slowest = sorted(ratios, key=ratios.__getitem__)[:10]
    print("lowest ratios:", ", ".join(f"{name} {ratios[name]:.1f}x" for name in slowest))


def print_row(name: str, ours: float, theirs: float) -> None:
    print(f"{name:<20}{ours:>12,.0f}{theirs:>14,.0f}{ours / theirs:>8.1f}x", flush=True)


def true_state(args: argparse.Namespace, name: str) -> State:
    return fml.load_game(suites.game_file(args, name)).reset()


if __name__ == "__main__":
    compare_with_java(__doc__, "all-122", argparse.ArgumentParser(), true_state)
