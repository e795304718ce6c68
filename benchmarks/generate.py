"""Write generated games to a folder, find further ones, or select a stored suite again.

    python benchmarks/generate.py write out/games generated-dev generated-7
    python benchmarks/generate.py find --start 500 --count 20 --out out/games
    python benchmarks/generate.py select generated-dev --overwrite

`find` prints the kept games from a seed on, without end unless given a count. It skips the seeds
that are set aside for reporting.
"""

import argparse
import json
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import count, islice
from pathlib import Path

from fml_engine.contract.errors import InputError, require_count
from fml_engine.contract.files import write_atomically
from generator import selection
from generator.games import Generated, generate
from harness.paths import reference


def kept_games(seeds: Iterable[int], reference: Path, tally: Counter[str]) -> Iterator[Generated]:
    for seed in seeds:
        generated = generate(seed, reference)
        verdict = selection.rejection(generated.game(), generated.parent) or "kept"
        tally[f"{'mutated' if generated.parent else 'composed'}, {verdict}"] += 1
        if verdict == "kept":
            print(generated.name, flush=True)
            yield generated


def write(args: argparse.Namespace) -> None:
    suites = selection.kept()
    names = [name for given in args.games for name in suites.get(given, [given])]
    for name in names:
        if not selection.is_generated(name):
            raise InputError(f"unknown game {name!r}; give generated-SEED, {' or '.join(suites)}")
    for name in names:
        selection.checked(name, args.reference).write(args.folder, args.overwrite)


def find(args: argparse.Namespace) -> None:
    start = require_count("--start", args.start, least=0)
    wanted = None if args.count is None else require_count("--count", args.count)
    seeds = (seed for seed in count(start) if seed not in selection.SEEDS["generated-100"])
    for generated in islice(kept_games(seeds, args.reference, Counter()), wanted):
        if args.out:
            generated.write(args.out, args.overwrite)


def select(args: argparse.Namespace) -> None:
    if args.suite in selection.kept() and not args.overwrite:
        raise InputError(f"{args.suite} is stored already; pass --overwrite to replace it")
    tally = Counter[str]()
    games = kept_games(selection.SEEDS[args.suite], args.reference, tally)
    digests = {it.name: it.game().digest for it in islice(games, selection.SIZES[args.suite])}
    text = json.dumps(selection.kept() | {args.suite: digests}, indent=1)
    write_atomically(selection.KEPT_FILE, f"{text}\n".encode())
    for verdict, number in sorted(tally.items()):
        print(f"{verdict}: {number}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    shared = argparse.ArgumentParser(add_help=False)
    shared.add_argument(
        "--reference", type=Path, default=reference("vgdl"), help="holds suites.json"
    )
    shared.add_argument("--overwrite", action="store_true")
    subparsers = parser.add_subparsers(required=True)
    commands = {}
    for run in (write, find, select):
        commands[run] = subparsers.add_parser(run.__name__, parents=[shared])
        commands[run].set_defaults(run=run)
    commands[write].add_argument("folder", type=Path)
    commands[write].add_argument("games", nargs="+", help="suites or games")
    commands[find].add_argument("--start", type=int, default=0, help="the first seed to try")
    commands[find].add_argument("--count", type=int)
    commands[find].add_argument("--out", type=Path, help="a folder for the games")
    commands[select].add_argument("suite", choices=selection.SEEDS)
    args = parser.parse_args()
    if not (args.reference / "suites.json").is_file():
        parser.error(f"no suites.json in {args.reference}; give its folder with --reference")
    try:
        args.run(args)
    except (InputError, OSError) as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    main()
