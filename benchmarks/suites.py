"""The GVGAI games, traces and suites that the benchmarks run on."""

import argparse
import json
import warnings
from pathlib import Path


def parse(
    description: str, suite: str, parser: argparse.ArgumentParser | None = None
) -> argparse.Namespace:
    """Read the command line. `games` comes back as names, with any suites spelled out."""
    parser = parser or argparse.ArgumentParser()
    parser.description = description.splitlines()[0]
    parser.add_argument("games", nargs="*", default=[suite], help="suites or games")
    default = Path(__file__).resolve().parents[2] / "shared" / "vgdl"
    parser.add_argument("--reference", type=Path, default=default, help="holds suites.json")
    args = parser.parse_args()
    if not (args.reference / "suites.json").is_file():
        parser.error(f"no suites.json in {args.reference}; give its folder with --reference")
    suites = json.loads((args.reference / "suites.json").read_text())
    args.games = [name for given in args.games for name in suites.get(given, [given])]
    for name in args.games:
        if not game_file(args, name).is_file():
            parser.error(f"unknown suite or game {name!r}; the suites are {', '.join(suites)}")
    warnings.simplefilter("ignore", UserWarning)  # of the games' oddities, and of unseen types
    return args


def game_file(args: argparse.Namespace, name: str) -> Path:
    return args.reference / "games" / f"{name}.txt"
