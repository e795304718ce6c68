"""The targets of `targets.csv`, each beside the figure that was reached."""

import csv
import operator
from typing import NamedTuple

from harness import paths, wording
from harness.catalogue import Benchmark
from harness.results import Result, read_results

BOUNDS = {"at least": operator.ge, "above": operator.gt, "at most": operator.le}


class Target(NamedTuple):
    what: str
    benchmark: str
    case: str
    figure: str  # a column, or the ratio of two, as in `won/levels`
    bound: str
    value: str


class Check(NamedTuple):
    target: Target
    reached: str
    verdict: str  # "met", "missed", "unclear" or "not measured"


def read_targets() -> list[Target]:
    with paths.TARGETS.open(encoding="utf-8") as file:
        return [Target(**row) for row in csv.DictReader(file)]


def check(target: Target, results: dict[str, Result]) -> Check:
    """Judge the estimate, not its interval. A range on both sides of the target is unclear."""
    result = results.get(target.benchmark)
    row = result.rows.get(target.case, {}) if result else {}
    cells = [row.get(column) for column in target.figure.split("/")]
    if not all(cells) or any(float(divisor) == 0 for divisor in cells[1:]):
        return Check(target, "", "not measured")
    values = [float(end) for end in cells[0].split(wording.RANGE)]
    reached = wording.number(cells[0])
    if cells[1:]:
        values = [value / float(cells[1]) for value in values]
        reached = wording.RANGE.join(wording.number(f"{value:f}") for value in values)
    met = [BOUNDS[target.bound](value, float(target.value)) for value in values]
    return Check(target, reached, "met" if all(met) else "unclear" if any(met) else "missed")


def print_checks(benchmarks: list[Benchmark] | None) -> None:
    """Print the targets of some benchmarks, or all."""
    results = read_results(paths.RESULTS)
    for target in read_targets():
        if benchmarks is None or any(it.name == target.benchmark for it in benchmarks):
            _, reached, verdict = check(target, results)
            wanted = f"{target.bound} {wording.number(target.value)}"
            origin = f": {results[target.benchmark].origin}" if reached else ""
            source = f"{target.benchmark or 'no benchmark'}{origin}"
            print(f"{verdict:<13}{reached:>11}  {wanted:<19}{target.what} ({source})")
