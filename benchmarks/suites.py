"""The GVGAI games and traces, the generated games, and the suites that the benchmarks run on."""

import argparse
import json
import warnings
from pathlib import Path

from fml_engine.contract.errors import InputError
from generator import selection

REPOSITORY = Path(__file__).resolve().parents[1]
REFERENCE = REPOSITORY.parent / "shared" / "vgdl"


def parse(
    description: str,
    suite: str,
    parser: argparse.ArgumentParser | None = None,
    others: dict[str, list[str]] | None = None,
) -> argparse.Namespace:
    """Read the command line. `games` comes back as names, with any suites spelled out.

    `others` are suites of worlds that are no VGDL games.
    """
    parser = parser or argparse.ArgumentParser()
    parser.description = description.splitlines()[0]
    parser.add_argument("games", nargs="*", default=[suite], help="suites or games")
    parser.add_argument("--reference", type=Path, default=REFERENCE, help="holds suites.json")
    args = parser.parse_args()
    if not (args.reference / "suites.json").is_file():
        parser.error(f"no suites.json in {args.reference}; give its folder with --reference")
    suites = json.loads((args.reference / "suites.json").read_text()) | selection.kept()
    suites |= (others := others or {})
    args.games = [name for given in args.games for name in suites.get(given, [given])]
    for name in (it for it in args.games if not any(it in own for own in others.values())):
        try:
            path = game_file(args, name)
        except InputError as error:
            parser.error(str(error))
        if not path.is_file():
            parser.error(f"unknown suite or game {name!r}; the suites are {', '.join(suites)}")
    warnings.simplefilter("ignore", UserWarning)  # of the games' oddities, and of unseen types
    return args


def game_file(args: argparse.Namespace, name: str) -> Path:
    """Return the path of a game's description. A generated game is first written to `out/`."""
    if selection.is_generated(name):
        folder = REPOSITORY / "out" / "generated"
        return selection.checked(name, args.reference).write(folder, overwrite=True)
    return args.reference / "games" / f"{name}.txt"
