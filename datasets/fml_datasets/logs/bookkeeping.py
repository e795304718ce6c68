"""Find the columns that count, date or name the rows, and so are no sensors."""

import re
from collections.abc import Sequence
from enum import Enum
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fml_datasets.column_names import is_clock, is_source, letters
from fml_datasets.columns import Columns
from fml_datasets.logs.cells import Reader, Reals
from fml_datasets.logs.times import is_epoch, seconds_of

MOSTLY = 0.8  # the share of rows that must fit a pattern, since real logs lack some
_MANY = 20  # so many values are unlikely to be all different by chance
_FEW_EPISODES = 3  # so many are unlikely to share a start, or not to overlap, by chance
_LEAST_RANDOM_ID = 1e8
_CALENDAR = re.compile(r"(second|minute|hour|day|week|month|year|period|round|cycle)s?")
ID = re.compile(r"(?i:(.*[\W_])?(id|uuid|guid)|.+[\W_](no|nr))|.*[a-z]I[dD]")
_REAL = re.compile(r"[-+]?\d*[.,]?\d+([eE][-+]?\d+)?")
_NUMBERED = re.compile(r"(\D*)(\d+)")
_HASH = re.compile(r"(?i)(?=.*\d)(?=.*[a-f])\{?[0-9a-f][0-9a-f-]{7,}\}?")


class ColumnKind(Enum):
    TIME = "a timestamp"
    CLOCK = "a step or a time"  # by its name and its values
    COUNT = "the step"  # it counts from 0 or 1 in each episode, as a sensor might too
    ROW = "a row number"  # it counts on from one episode to the next
    ID = "an id"
    DRIFT = "a sensor"  # that moves as a clock would


class Finding(NamedTuple):
    """A column that may be bookkeeping."""

    column: int
    kind: ColumnKind
    direction: int | None = 0  # down an episode's rows: 1, -1, 0 if it stays, None if both ways
    values: Reals = np.zeros(0)  # [rows], as numbers or seconds; may be empty for an id


class Grouping:
    """The rows of each episode, in the order of the file."""

    def __init__(self, episodes: NDArray[np.int64]) -> None:
        self.episodes, self.order = episodes, np.argsort(episodes, kind="stable")
        self.within = np.diff(episodes[self.order]) == 0  # [rows - 1]: the next is of its episode
        self.starts = np.flatnonzero(np.append(True, ~self.within))

    def strides(self, values: Reals) -> Reals:
        """Return the known differences between consecutive rows of an episode."""
        strides = np.diff(values[self.order])[self.within]
        return np.asarray(strides[~np.isnan(strides)])

    def direction(self, values: Reals) -> int | None:
        """Return the `direction_of` the values within episodes."""
        return direction_of(self.strides(values))

    def lowest(self, values: Reals) -> Reals:
        """Return `[episodes]`: the least value of each."""
        return np.minimum.reduceat(values[self.order], self.starts)

    def count_up_when_sorted(self, values: Reals) -> bool:
        """Tell whether each episode's values are distinct integers, and mostly consecutive."""
        if (values != np.rint(values)).any():
            return False
        strides = np.diff(values[np.lexsort((values, self.episodes))])[self.within]
        return bool(strides.all() and (strides == 1).mean() >= MOSTLY)


def direction_of(strides: Reals) -> int | None:
    """Return 1 if they only rise, -1 if they only fall, 0 if neither and None if both."""
    rises, falls = bool((strides > 0).any()), bool((strides < 0).any())
    return None if rises and falls else rises - falls


def survey(reader: Reader, columns: Columns, groups: Grouping) -> list[Finding]:
    """Classify the columns that may be no sensors, by their names and their values.

    A column with a next_ column is a sensor, unless it holds timestamps or hashes.
    """
    findings = []
    for index in columns.doubtful:
        finding: Finding | None
        name, paired = reader.name(index), index in columns.nexts
        if (seconds := seconds_of(reader, index, groups.order)) is not None:
            finding = Finding(index, ColumnKind.TIME, groups.direction(seconds), seconds)
        elif (values := reader.numbers_if_any(index)) is None:
            finding = _classify_texts(reader, index, groups, paired)
        elif is_epoch(values) and (is_clock(name) or groups.direction(values) is not None):
            finding = Finding(index, ColumnKind.TIME, groups.direction(values), values)
        else:
            finding = None if paired else _classify_numbers(index, name, values, groups)
        if finding:
            findings.append(finding)
    return findings


def _classify_texts(reader: Reader, index: int, groups: Grouping, paired: bool) -> Finding | None:
    codes, names = reader.names(index)
    sample = names[:_MANY]
    are_hashes = sum(bool(_HASH.fullmatch(it)) for it in sample) > MOSTLY * len(sample)
    are_reals = sum(bool(_REAL.fullmatch(it)) for it in sample) > len(sample) / 2  # with a bad cell
    if (paired or are_reals) and not are_hashes:
        return None
    name = reader.name(index)
    is_id = _is_identifier(codes.astype(float), name, groups, sure=are_hashes, may_be=True)
    prefix, numbers = numbered(names)
    if numbers is None or paired or (codes < 0).any():
        return Finding(index, ColumnKind.ID) if is_id else None
    direction = groups.direction(values := numbers[codes])
    if direction and (is_clock(prefix) or is_clock(name)):
        return Finding(index, ColumnKind.CLOCK, direction, values)
    return Finding(index, ColumnKind.ID, direction) if is_id else None


def numbered(names: Sequence[str]) -> tuple[str, Reals | None]:
    """Split texts such as "step 7" into a common prefix and numbers, if they have both."""
    parts = [it for name in names if (it := _NUMBERED.fullmatch(name))]
    if len(parts) < len(names) or len({it[1] for it in parts}) != 1:
        return "", None
    return parts[0][1], np.array([float(it[2]) for it in parts])


def _is_identifier(
    values: Reals, name: str, groups: Grouping, *, sure: bool = False, may_be: bool = False
) -> bool:
    """Tell whether a column is an id, with a distinct value for each row or each episode.

    It also needs an id's name, unless its values are `sure` to be ids, or `may_be` and are many.
    """
    count, stays = len(pd.unique(values)), not groups.strides(values).any()
    if stays and is_source(name):
        return True
    is_unique = count == len(values) or (stays and count == len(groups.starts))
    return is_unique and (sure or bool(ID.fullmatch(name)) or (may_be and count >= _MANY))


def _classify_numbers(index: int, name: str, values: Reals, groups: Grouping) -> Finding | None:
    if np.isnan(values).any():
        return None
    strides, whole = groups.strides(values), bool((values == np.rint(values)).all())
    direction = direction_of(strides)
    if is_clock(name) and (direction or _is_shuffled_count(values, groups)):
        return Finding(index, ColumnKind.CLOCK, direction, values)
    kind = _kind_of_counter(values, strides * direction, direction, groups) if direction else None
    if direction and not kind and _CALENDAR.fullmatch(letters(name)):
        kind = ColumnKind.DRIFT
    if kind:
        is_id = kind is ColumnKind.DRIFT and _is_identifier(values, name, groups)
        return Finding(index, ColumnKind.ID if is_id else kind, direction, values)
    if not whole:
        return None
    is_shuffled = direction is None and len(strides) >= _MANY and _is_shuffled_count(values, groups)
    if is_shuffled and values.min() >= 0 and (groups.lowest(values) <= 1).all():
        return Finding(index, ColumnKind.COUNT, None, values)
    distinct = len(pd.unique(values))
    is_dense = np.ptp(values) + 1 == distinct and len(groups.starts) > 1
    if is_dense and distinct == len(values) >= _MANY:
        return Finding(index, ColumnKind.ROW, direction, values)
    is_random = values.min() >= 0 and np.median(values) >= _LEAST_RANDOM_ID
    is_random = is_random and (not strides.any() or np.median(abs(strides)) > values.std() / 2)
    is_id = _is_identifier(values, name, groups, may_be=bool(is_random))
    return Finding(index, ColumnKind.ID, direction) if is_id else None


def _kind_of_counter(
    values: Reals, strides: Reals, direction: int, groups: Grouping
) -> ColumnKind | None:
    """Classify a monotonic column. `strides` are those within episodes, none of them negative."""
    stride, lowest = float(np.median(strides)), groups.lowest(values)
    is_even = stride > 0 and len(strides) > 1 and _is_close(strides, stride).mean() >= MOSTLY
    if is_even and stride == 1 and max((lowest == 0).mean(), (lowest == 1).mean()) >= MOSTLY:
        return ColumnKind.COUNT if (strides > 0).all() else None
    steps = np.diff(values) * direction
    across = steps[np.diff(groups.episodes) != 0]
    if (steps > 0).any() and (strides > 0).all() and len(across):
        unit = float(np.median(steps[steps > 0]))
        goes_on = (_is_close(steps, unit) | (steps == 0)).mean() >= MOSTLY
        if goes_on and (_is_close(across, unit) | (across == 0)).mean() > 0.5 and np.ptp(lowest):
            return ColumnKind.ROW if unit == 1 or len(strides) >= _MANY // 2 else ColumnKind.DRIFT
    never_restarts = (steps > 0).all() and (is_even or len(across) > 1)
    from_zero = (lowest == 0).all() or (is_even and _is_close(lowest, stride).all())
    is_clocklike = never_restarts or (from_zero and is_even)
    if not is_clocklike and (strides > 0).all() and len(lowest) >= _FEW_EPISODES:
        highest, ranks = -groups.lowest(-values), np.argsort(lowest)
        take_turns = (lowest[ranks][1:] > highest[ranks][:-1]).all()
        is_clocklike = take_turns or np.ptp(lowest) < min(stride, np.ptp(highest) / 2)
    return ColumnKind.DRIFT if is_clocklike else None


def _is_close(numbers: Reals, usual: float) -> NDArray[np.bool_]:
    return np.isclose(numbers, usual, rtol=1e-3, atol=0)


def _is_shuffled_count(values: Reals, groups: Grouping) -> bool:
    """Tell whether the values are step numbers, in whatever order."""
    all_differ = bool(groups.within.any() and groups.strides(values).all())
    return all_differ and groups.count_up_when_sorted(values)
