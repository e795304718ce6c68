"""How much longer a fit takes, in CPU time, on ten times as much random play of levels 0-2."""

import argparse
import time
from statistics import median

import fml
import suites


def seconds_to_fit(game: object, steps: int) -> float:
    data = fml.collect(game, levels=[0, 1, 2], steps=steps, policy="random")
    start = time.process_time()
    fml.TreeModel().fit(data)
    return time.process_time() - start


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--steps", type=int, default=5_000, help="of the smaller fit")
    args = suites.parse(__doc__, "quick-12", parser)
    seconds_to_fit(fml.load_game("gallery"), 300)  # loads the compiled code
    ratios = []
    for name in args.games:
        game = fml.load_game(suites.game_file(args, name))
        small, large = (seconds_to_fit(game, args.steps * factor) for factor in (1, 10))
        ratios.append(large / small)
        print(f"{name:<20}{small:>6.1f} s{large:>6.1f} s{ratios[-1]:>6.1f}x", flush=True)
    print(f"median: {median(ratios):.1f}x; at most {max(ratios):.1f}x")


if __name__ == "__main__":
    main()
