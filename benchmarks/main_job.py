"""Wall time and peak memory of `fml run`, first with an empty compilation cache and then warm."""

import tempfile
from pathlib import Path

import suites
from commands import cost_of


def measure(label: str, cache: Path, *arguments: object) -> float:
    seconds, _, megabytes = cost_of(*arguments, NUMBA_CACHE_DIR=str(cache))
    print(f"{label:<44}{seconds:>7.1f} s{megabytes:>8.0f} MB", flush=True)
    return seconds


def main() -> None:
    args = suites.parse(__doc__, "aliens")
    for name in args.games:
        with tempfile.TemporaryDirectory() as scratch:
            game, cache, out = suites.game_file(args, name), Path(scratch, "cache"), Path(scratch)
            cold = measure(f"fml run {name}, first use", cache, "run", game, "--out", out / "cold")
            warm = measure(f"fml run {name}, warm", cache, "run", game, "--out", out / "warm")
            print(f"{'compilation, as their difference':<44}{cold - warm:>7.1f} s")
            measure("fml --help", cache, "--help")
            measure(
                "fml collect, one step", cache, "collect", game, "--steps", 1, "--out", out / "one"
            )
            measure("fml play, one call a move", cache, "play", game, "--calls", 1)
            model = out / "warm" / "model.fml"
            measure(
                "fml play --model, one call a move",
                cache,
                "play",
                game,
                "--calls",
                1,
                "--model",
                model,
            )


if __name__ == "__main__":
    main()
