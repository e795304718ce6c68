"""Run benchmarks, write their CSV files, and rebuild the results page. A second call resumes.

    python benchmarks/figures.py --list
    python benchmarks/figures.py headline
    python benchmarks/figures.py minatar engine-speed
    python benchmarks/figures.py --targets

`catalogue.toml` lists the benchmarks, and says how to add one.
"""

import argparse
import os
import shutil
import sys
from pathlib import Path

from fml_engine.contract.errors import InputError
from harness import catalogue, page, paths, provenance, running, suites, targets
from harness.catalogue import Benchmark
from harness.results import read_results, write_result


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("names", nargs="*", help="benchmarks, or the groups headline and all")
    only = parser.add_mutually_exclusive_group()
    only.add_argument("--list", action="store_true", help="show estimated times, and run nothing")
    only.add_argument("--targets", action="store_true", help="show each target and its figure")
    only.add_argument("--page", action="store_true", help="only rebuild docs/results.md")
    only.add_argument("--tiny", action="store_true", help="try a few steps, and write to out/")
    parser.add_argument("--workers", type=int, help="by default one for each core")
    parser.add_argument("--reference", type=Path, help="the folder with vgdl/, gdl/ and cards/")
    arguments = parser.parse_args()
    if not (arguments.names or arguments.list or arguments.targets or arguments.page):
        parser.error("name some benchmarks, or headline, or all; --list shows them")
    if arguments.workers is not None and arguments.workers < 1:
        parser.error("--workers must be at least 1")
    return arguments


def print_list(benchmarks: list[Benchmark]) -> None:
    results = read_results(paths.RESULTS)
    print(f"{'':<28}{'CPU minutes':>11}  {'group':<10}present figures")
    for it in benchmarks:
        origin = results[it.name].origin if it.name in results else "none"
        lacking = "".join(f"; needs {package}" for package in it.missing_packages())
        print(f"{it.name:<28}{it.minutes:>11}  {'headline' * it.headline:<10}{origin}{lacking}")
    print(f"{'in all, roughly':<28}{sum(it.minutes for it in benchmarks):>11}")


def run(benchmarks: list[Benchmark], tiny: bool, workers: int | None) -> list[str]:
    """Run benchmarks, and return the names of those that failed."""
    provenance.require_this_checkout()
    commit = None if tiny else provenance.clean_commit()
    work = paths.WORK / (commit or "tiny")
    if tiny:
        shutil.rmtree(work, ignore_errors=True)
    suites.offer_reference_games()
    failed = []
    for benchmark in benchmarks:
        if lacking := benchmark.missing_packages():
            print(f"{benchmark.name}: skipped, since it needs {' and '.join(lacking)}")
            continue
        rows = running.run(benchmark.shrunk() if tiny else benchmark, work, commit, workers)
        if rows is None:
            failed.append(benchmark.name)
            continue
        path = (work / "results" if tiny else paths.RESULTS) / f"{benchmark.name}.csv"
        write_result(path, rows)
        print(f"{benchmark.name}: wrote {os.path.relpath(path)}", flush=True)
    return failed


def main() -> None:
    arguments = parse_arguments()
    if arguments.reference:
        os.environ[paths.REFERENCE_VARIABLE] = str(arguments.reference.resolve())
    benchmarks = catalogue.select(arguments.names or ["all"])
    if arguments.list:
        print_list(benchmarks)
    elif arguments.targets:
        targets.print_checks(benchmarks if arguments.names else None)
    elif arguments.page:
        page.write()
    else:
        failed = run(benchmarks, arguments.tiny, arguments.workers)
        if not arguments.tiny:
            targets.print_checks(benchmarks)
            page.write()
        if failed:
            sys.exit(f"Failed: {' '.join(failed)}. The same command tries the failed cases again.")


if __name__ == "__main__":
    try:
        main()
    except InputError as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        print("\nStopped. The same command resumes.", file=sys.stderr)
        sys.exit(130)
