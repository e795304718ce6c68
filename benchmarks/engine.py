"""Steps a second of the VGDL engine, beside those of the Java framework.

    python benchmarks/engine.py planning-20
    python benchmarks/engine.py zelda aliens

A rollout is one copy and up to 10 random steps from the start of level 0, all in compiled code,
on one core, in CPU time. The Java figures come from the reference material and are scaled to this
machine by the time of a sorting loop, so a ratio is good to about 30%.
"""

import argparse
import csv
import json
import logging
import random
import time
import warnings
from pathlib import Path
from statistics import geometric_mean

import numpy as np
from numba import njit, types

import fml
from fml_engine.contract.compiled.generator import next_int
from fml_engine.contract.compiled.header import header_of
from fml_engine.contract.compiled.interface import COPY, STEP, Copy, Step
from fml_engine.contract.compiled.jit import BYTES, Bytes
from fml_engine.contract.state import State

DEPTH = 10
REFERENCE_SORT_SECONDS = 0.36

# The loop below is compiled on every run, which fml would announce as its own first use.
logging.getLogger("fml").setLevel(logging.ERROR)


@njit(types.int64(STEP, COPY, BYTES, BYTES, BYTES, types.int64), _nrt=False)
def roll_out(step: Step, copy: Copy, context: Bytes, root: Bytes, work: Bytes, count: int) -> int:
    """Return the number of steps played. The root's generator draws seeds and actions."""
    generator, header = header_of(root).generator, header_of(work)
    steps = 0
    for _ in range(count):
        copy(context, root, work, next_int(generator, 1 << 30))
        for _ in range(DEPTH):
            if header.done:
                break
            step(context, work, header.actions[next_int(generator, max(1, header.action_count))])
            steps += 1
    return steps


def steps_per_second(state: State, seconds: float) -> float:
    """Return the best of three timings."""
    interface, work = state.interface, np.empty_like(state.buffer)
    rates, count = [], 100
    while len(rates) < 3:
        start = time.process_time()
        steps = roll_out(interface.step, interface.copy, state.context, state.buffer, work, count)
        elapsed = time.process_time() - start
        if elapsed < seconds / 6:
            count *= 2
        else:
            rates.append(steps / elapsed)
    return max(rates)


def sort_seconds() -> float:
    times = []
    for _ in range(9):
        start = time.process_time()
        sorted(random.Random(0).sample(range(10**6), 300_000))
        times.append(time.process_time() - start)
    return min(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("games", nargs="*", default=["planning-20"], help="suites or games")
    parser.add_argument("--seconds", type=float, default=0.3, help="about this long a game")
    default = Path(__file__).resolve().parents[2] / "shared" / "vgdl"
    parser.add_argument("--reference", type=Path, default=default, help="holds suites.json")
    args = parser.parse_args()
    if not (args.reference / "suites.json").is_file():
        parser.error(f"no suites.json in {args.reference}; give its folder with --reference")
    suites = json.loads((args.reference / "suites.json").read_text())
    with (args.reference / "reference-speed.csv").open() as file:
        java = {row["game"]: float(row["steps_per_second"]) for row in csv.DictReader(file)}
    names = [name for given in args.games for name in suites.get(given, [given])]
    if unknown := [name for name in names if name not in java]:
        parser.error(f"unknown suite or game {unknown[0]!r}; the suites are {', '.join(suites)}")

    warnings.simplefilter("ignore", UserWarning)
    scale = REFERENCE_SORT_SECONDS / sort_seconds()
    print(f"This machine runs the sorting loop {scale:.2f} times as fast as the reference's.\n")
    print(f"{'game':<20}{'steps/s':>12}{'Java, scaled':>14}{'ratio':>9}")
    rates = {}
    for name in names:
        state = fml.load_game(args.reference / "games" / f"{name}.txt").reset()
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
