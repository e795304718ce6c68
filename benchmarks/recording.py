"""Steps a second of random collecting, and the time of an evaluation. Both are CPU time."""

import statistics
import time

import fml
import suites


def main() -> None:
    args, speeds = suites.parse(__doc__, "all-122"), {}
    for name in args.games:
        game = fml.load_game(suites.game_file(args, name))
        fml.collect(game, steps=len(game.levels), policy="random")  # builds the levels
        start = time.process_time()
        fml.collect(game, steps=20_000, policy="random")
        speeds[name] = 20_000 / (time.process_time() - start)
        print(f"{name:<24}{speeds[name]:>10,.0f} steps/s", flush=True)
    print(f"{'median':<24}{statistics.median(speeds.values()):>10,.0f} steps/s")
    game = fml.load_game(suites.game_file(args, "aliens"))
    model = fml.TreeModel().fit(fml.collect(game, policy="random"))
    fml.evaluate(model, game, steps=20)  # loads the machine code
    start = time.process_time()
    fml.evaluate(model, game, steps=3_000)
    print(f"evaluate, 3,000 transitions of aliens: {time.process_time() - start:.2f} s")


if __name__ == "__main__":
    main()
