"""Bytes on disk for each transition of a default collection, manifest included."""

import tempfile
from pathlib import Path
from statistics import median

import fml
import suites


def main() -> None:
    args = suites.parse(__doc__, "planning-20")
    sizes = []
    for name in args.games:
        with tempfile.TemporaryDirectory() as folder:
            data = fml.collect(fml.load_game(suites.game_file(args, name)), out=folder)
            files = [path for path in Path(folder).rglob("*") if path.is_file()]
            sizes.append(sum(path.stat().st_size for path in files) / len(data))
        print(f"{name:<20}{sizes[-1]:>8.1f}", flush=True)
    print(f"{'median':<20}{median(sizes):>8.1f}")


if __name__ == "__main__":
    main()
