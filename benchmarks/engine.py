"""Steps a second of the VGDL engine, beside those of the Java framework.

    python benchmarks/engine.py
    python benchmarks/engine.py planning-20 painter

A rollout is one copy and up to 10 random steps from the start of level 0, all in compiled code,
on one core, in CPU time. The Java figures come from the reference material and are scaled to this
machine by the time of a sorting loop, so a ratio is good to about 30%.
"""

import argparse
import csv
import random
import time
from statistics import geometric_mean

import fml
import suites
from engine_rollouts import steps_per_second

REFERENCE_SORT_SECONDS = 0.36


def sort_seconds() -> float:
    times = []
    for _ in range(9):
        start = time.process_time()
        sorted(random.Random(0).sample(range(10**6), 300_000))
        times.append(time.process_time() - start)
    return min(times)


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--seconds", type=float, default=0.3, help="about this long a game")
    args = suites.parse(__doc__, "all-122", parser)
    with (args.reference / "reference-speed.csv").open() as file:
        java = {row["game"]: float(row["steps_per_second"]) for row in csv.DictReader(file)}
    if untimed := [name for name in args.games if name not in java]:
        parser.error(f"reference-speed.csv has no figure for {untimed[0]!r}; leave it out")

    scale = REFERENCE_SORT_SECONDS / sort_seconds()
    print(f"This machine runs the sorting loop {scale:.2f} times as fast as the reference's.\n")
    print(f"{'game':<20}{'steps/s':>12}{'Java, scaled':>14}{'ratio':>9}")
    rates = {}
    for name in args.games:
        state = fml.load_game(suites.game_file(args, name)).reset()
        rates[name] = steps_per_second(state, args.seconds)
        print_row(name, rates[name], java[name] * scale)
    print()
    slowest = min(rates, key=lambda name: rates[name] / java[name])
    print_row(
        "geometric mean",
        geometric_mean(rates.values()),
        geometric_mean(java[name] * scale for name in rates),
    )
    print(f"lowest ratio: {rates[slowest] / java[slowest] / scale:.1f}x ({slowest})")


def print_row(name: str, ours: float, theirs: float) -> None:
    print(f"{name:<20}{ours:>12,.0f}{theirs:>14,.0f}{ours / theirs:>8.1f}x", flush=True)


if __name__ == "__main__":
    main()
