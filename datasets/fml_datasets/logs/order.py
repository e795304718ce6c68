"""Put a log's rows in the order of play, and leave out the columns that only keep count of them."""

import warnings
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fml_datasets.column_names import is_clock
from fml_datasets.columns import Columns
from fml_datasets.logs.bookkeeping import MOSTLY, ColumnKind, Finding, Grouping, survey
from fml_datasets.logs.boundaries import find_episodes
from fml_datasets.logs.cells import FILL, Mask, Reader, Reals
from fml_datasets.logs.direction import episodes_direction, rows_direction
from fml_datasets.logs.times import steps_or_seconds
from fml_engine.contract.errors import InputError

_JITTER = 0.25  # of the time between two rows of a regular series


class Rows(NamedTuple):
    """Each array is `[rows]`, in the order of play."""

    order: NDArray[np.int64]  # their indices in the reader
    episodes: NDArray[np.int64]  # the number of its episode
    closing: Mask  # the last of its episode
    before_gap: Mask  # the next step of its episode is missing
    fresh: Mask  # its episode began before any was over, so no automatic reset precedes it
    is_shuffled: bool  # each row is a transition on its own, and counts as an episode

    @property
    def opening(self) -> Mask:
        return np.append(True, self.closing[:-1])


def require_filled(reader: Reader, rows: Rows, index: int, lacking: Mask) -> None:
    if lacking.any():
        others = lacking.sum() - 1
        more = f", as are {others:,} more of its cells" if others else ""
        raise reader.refuse(rows.order[lacking].min(), index, more + FILL)


def arrange(reader: Reader, given: Columns) -> tuple[Rows, list[int]]:
    """Return the rows, and the columns that are sensors."""
    episodes, sources, columns, is_shuffled = find_episodes(reader, given)
    groups = Grouping(episodes)
    findings = _spare_a_sensor(survey(reader, columns, groups), columns)
    step, is_time = columns.roles.get("step"), False
    if step is None:
        direction = columns.direction or rows_direction(reader, columns, groups, findings)
        if direction < 0 and not columns.direction and "episode" not in columns.roles:
            return arrange(reader, given._replace(direction=-1))  # episodes were cut from the top
        findings = _bookkeeping_columns(reader, columns, findings, direction, False)
        step, keys = _sort_keys(reader, columns, groups, findings, direction)
    else:
        keys, is_time = steps_or_seconds(reader, step, groups.order)
        direction = groups.direction(keys) or 1
        findings = _bookkeeping_columns(reader, columns, findings, direction, True)
    left_out = {it.column for it in findings}
    sensors = [it for it in columns.sensors if it not in left_out]
    findings = [it for it in findings if it.column in columns.sensors]
    _warn_of_findings(reader, findings, sensors, direction < 0 and "step" not in columns.roles)

    indices = np.arange(len(episodes))
    written = indices * (episodes_direction(reader, columns) or direction)
    if written[-1] < 0:
        episodes = pd.factorize(episodes[::-1])[0][::-1]
    order = np.lexsort((indices * direction, keys, episodes))
    closing = np.append(np.diff(episodes[order]) != 0, True)
    gaps = np.zeros(len(order), bool)
    if step is not None:
        gaps = _gaps(reader, step, keys, is_time, order, closing)
    spans = pd.Series(written).groupby(episodes)
    fresh = spans.transform("min") <= spans.transform("max").groupby(sources).transform("min")
    rows = Rows(order, episodes[order], closing, gaps, fresh.to_numpy()[order], is_shuffled)
    return rows, sensors


def _spare_a_sensor(findings: list[Finding], columns: Columns) -> list[Finding]:
    """If every column looks like bookkeeping, drop the one doubtful finding: a log has a sensor."""
    if {it.column for it in findings} != set(columns.sensors):
        return findings
    doubtful = [it for it in findings if it.kind not in (ColumnKind.TIME, ColumnKind.CLOCK)]
    if len(findings) == 1 and findings[0].kind is ColumnKind.CLOCK:
        return []
    return [it for it in findings if it is not doubtful[0]] if len(doubtful) == 1 else findings


def _bookkeeping_columns(
    reader: Reader, columns: Columns, findings: list[Finding], direction: int, has_step: bool
) -> list[Finding]:
    """Return the findings that are no sensors. A counter that falls as time passes is a sensor."""
    counters = ColumnKind.CLOCK, ColumnKind.COUNT
    confirmed = [
        it
        for it in findings
        if it.kind is not ColumnKind.DRIFT
        and not (it.kind in counters and it.direction == -direction)
    ]
    counts = [it for it in confirmed if it.kind is ColumnKind.COUNT]
    others = [it for it in confirmed if it.kind is not ColumnKind.COUNT]
    clocks = [it.values - it.values.min() for it in confirmed if it.kind is ColumnKind.CLOCK]
    from_zero = (it.values - it.values.min() for it in counts)
    if has_step or any(np.array_equal(count, clock) for count in from_zero for clock in clocks):
        return others
    actions = reader.names(columns.roles["action"])
    for it in counts:
        # A counter may be a sensor if the only action raises it, or if the reward depends on it.
        is_unclear = len(counts) > 1 or len(actions[1]) < 2 or it.direction is None
        if not columns.nexts and (is_unclear or _decides_reward(reader, columns, it, actions[0])):
            name = reader.name(it.column)
            raise InputError(
                f"{reader.sheet.place}: {name!r} may be the step or a sensor, since it counts each "
                f"episode's rows; say which with --column step={name} or --column sensor={name}"
            )
    return confirmed


def _decides_reward(
    reader: Reader, columns: Columns, count: Finding, actions: NDArray[np.int64]
) -> bool:
    """Tell whether the counter and the action determine the reward, but the action alone not."""
    if "reward" not in columns.roles:
        return False
    rewards = pd.Series(reader.numbers(columns.roles["reward"]))
    by_both = rewards.groupby([count.values, actions]).nunique()
    is_decided = 2 * len(by_both) <= len(rewards) and by_both.max() <= 1
    return bool(is_decided and rewards.groupby(actions).nunique().max() > 1)


def _sort_keys(
    reader: Reader, columns: Columns, groups: Grouping, findings: list[Finding], direction: int
) -> tuple[int | None, Reals]:
    """Return the column that serves as the step, if one does, and what to sort each episode by."""
    for it in findings:
        is_step = it.kind in (ColumnKind.CLOCK, ColumnKind.COUNT)
        if is_step and groups.count_up_when_sorted(it.values):
            return it.column, it.values
    clocks = [it for it in findings if it.kind in (ColumnKind.TIME, ColumnKind.ROW)]
    if not (columns.direction or any(it.direction == direction for it in findings)):
        for it in (it for it in clocks if it.direction is None):
            name = reader.name(it.column)
            pairs = pd.DataFrame({"episode": groups.episodes, "time": it.values})
            if is_clock(name) and not (pairs.duplicated().any() or pairs.time.hasnans):
                return None, it.values
            if not columns.nexts:
                raise InputError(
                    f"{reader.sheet.place}: {name!r} is {it.kind.value} that goes back and forth "
                    "within an episode; sort the rows, or if they are in the order of play, give "
                    "--column order=oldest-first"
                )
    return None, np.zeros(len(groups.episodes))


def _warn_of_findings(
    reader: Reader, findings: list[Finding], sensors: list[int], is_reversed: bool
) -> None:
    listed = ", ".join(f"{reader.name(it.column)!r} ({it.kind.value})" for it in findings)
    place = reader.sheet.place
    if not sensors:
        raise InputError(
            f"{place}: no sensor is left beside {listed:.300}; name one with --column sensor=NAME"
        )
    if findings:
        name = reader.name(findings[0].column) if len(findings) == 1 else "NAME"
        message = f"left out of the sensors: {listed:.300}; --column sensor={name} keeps one"
        warnings.warn(f"{place}: {message}", stacklevel=6)
    if is_reversed:
        warnings.warn(f"{place}: the rows come newest first, and are read upwards", stacklevel=6)


def _gaps(
    reader: Reader, index: int, steps: Reals, is_time: bool, order: NDArray[np.int64], closing: Mask
) -> Mask:
    """Mark the rows whose next step is missing. Of times, only a regular series shows that."""
    strides = np.where(closing, np.nan, np.append(np.diff(steps[order]), np.nan))
    if is_time:
        known = strides[~closing]
        usual = np.median(known) if len(known) else 0
        is_regular = usual > 0 and np.isclose(known, usual, rtol=_JITTER).mean() >= MOSTLY
        strides = np.rint(strides / usual) if is_regular else np.ones(len(strides))
    elif (twice := strides == 0).any():
        pair = np.sort(order[twice.argmax() :][:2])
        first = reader.place_of(pair[0])
        message = (
            f", as in {first} of the same episode; renumber one, or ignore the column of episodes"
        )
        raise reader.refuse(pair[1], index, message)
    if (gaps := strides > 1).any():
        message = (
            f", but the step before it is missing ({gaps.sum():,} such in all); "
            "nothing is learned across a gap"
        )
        warnings.warn(str(reader.refuse(order[gaps.argmax() + 1], index, message)), stacklevel=6)
    return gaps
