"""Rows that sum up a benchmark's cases, column by column."""

import statistics
from collections.abc import Callable
from functools import partial

from fml.common.intervals import Estimate
from harness.results import Row


def with_interval(name: str, estimate: Estimate | None) -> Row:
    """Return the columns of a figure and its 95% interval."""
    if estimate is None:
        return {}
    return {name: estimate.value, f"{name}_low": estimate.low, f"{name}_high": estimate.high}


def column(rows: list[Row], name: str) -> list[float]:
    return [row[name] for row in rows if row.get(name) is not None]


def _by_column(combine: Callable[[list[float]], float], rows: list[Row]) -> Row:
    numeric = (key for row in rows for key, it in row.items() if isinstance(it, int | float))
    return {key: combine(column(rows, key)) for key in dict.fromkeys(numeric)}


total = partial(_by_column, sum)
mean = partial(_by_column, statistics.mean)
median = partial(_by_column, statistics.median)
geometric_mean = partial(_by_column, statistics.geometric_mean)
lowest = partial(_by_column, min)
highest = partial(_by_column, max)
