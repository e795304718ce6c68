"""Time and memory to fit a model, and its steps a second beside the Java framework's.

The data is random play of levels 0-2. A rollout is as in `engine.py`. Times are CPU time.
"""

import argparse
import csv
import resource
import time
from statistics import geometric_mean, median

import fml
import suites
from engine import REFERENCE_SORT_SECONDS, sort_seconds
from engine_rollouts import steps_per_second


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--steps", type=int, default=50_000)
    args = suites.parse(__doc__, "grid-110", parser)
    with (args.reference / "reference-speed.csv").open() as file:
        java = {row["game"]: float(row["steps_per_second"]) for row in csv.DictReader(file)}
    fml.TreeModel().fit(fml.collect(fml.load_game("crates"), steps=100))  # loads the compiled code
    scale, fits, ratios = REFERENCE_SORT_SECONDS / sort_seconds(), [], []
    for name in args.games:
        game = fml.load_game(suites.game_file(args, name))
        data = fml.collect(game, levels=[0, 1, 2], steps=args.steps, policy="random")
        start = time.process_time()
        model = fml.TreeModel().fit(data)
        fits.append(time.process_time() - start)
        rate = steps_per_second(model.start(game.reset().observe()), 0.3)
        ratios.append(rate / java[name] / scale)
        print(f"{name:<20}{fits[-1]:>6.1f} s{rate:>12,.0f} steps/s{ratios[-1]:>7.1f}x", flush=True)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3
    print(f"median fit: {median(fits):.1f} s; the process peaked at {peak:.0f} MB")
    print(f"geometric mean: {geometric_mean(ratios):.1f}x Java")


if __name__ == "__main__":
    main()
