"""CPU time and peak memory of `collect`, `fit` and `evaluate`, by default and at ten times that.

The cost of a command on one step, which is mostly that of starting, is printed beside them.
"""

import tempfile
from pathlib import Path

import suites
from commands import Cost, cost_of
from fml.common.defaults import STEPS, TEST_STEPS


def costs(game: Path, steps: int, test_steps: int) -> dict[str, Cost]:
    with tempfile.TemporaryDirectory() as scratch:
        data, model = Path(scratch, "data"), Path(scratch, "model.fml")
        return {
            "collect": cost_of("collect", game, "--steps", steps, "--out", data),
            "fit": cost_of("fit", data, "--out", model),
            "evaluate": cost_of("evaluate", model, game, "--steps", test_steps),
        }


def main() -> None:
    args = suites.parse(__doc__, "aliens")
    print("| Game | Command | One step | Usual | Ten times | Time | Memory |")
    print("|---|---|--:|--:|--:|--:|--:|")
    for name in args.games:
        game = suites.game_file(args, name)
        sizes = (1, 1), (STEPS, TEST_STEPS), (10 * STEPS, 10 * TEST_STEPS)
        found = [costs(game, *size) for size in sizes]
        for command in found[0]:
            _, usual, large = row = [it[command] for it in found]
            cells = [f"{it.cpu_seconds:.1f} s, {it.megabytes:,.0f} MB" for it in row]
            ratios = large.cpu_seconds / usual.cpu_seconds, large.megabytes / usual.megabytes
            cells += [f"{it:.1f}x" for it in ratios]
            print(f"| {name} | `{command}` | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
