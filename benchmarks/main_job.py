"""Wall time and peak memory of `fml run`, first with an empty compilation cache and then warm."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import suites


def measure(label: str, cache: Path, *arguments: object) -> float:
    command = [sys.executable, "-m", "fml", *map(str, arguments)]
    environment = os.environ | {"NUMBA_CACHE_DIR": str(cache)}
    start = time.monotonic()
    child = subprocess.Popen(
        command, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(child.pid, 0)
    seconds = time.monotonic() - start
    if status:
        sys.exit(f"failed: {' '.join(command)}")
    print(f"{label:<44}{seconds:>7.1f} s{usage.ru_maxrss / 1024:>8.0f} MB", flush=True)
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
