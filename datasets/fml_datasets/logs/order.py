"""Put a log's rows in the order of play, and leave out the columns that only keep count of them."""

import warnings
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fml_datasets.columns import Columns
from fml_datasets.logs.bookkeeping import (
    MOSTLY,
    Finding,
    Grouping,
    Kind,
    direction_of,
    is_clock_name,
    survey,
)
from fml_datasets.logs.cells import FILL, Marks, Reader, Reals
from fml_datasets.logs.direction import episodes_direction, rows_direction
from fml_engine.contract.errors import InputError


class Rows(NamedTuple):
    """In the order of play."""

    order: NDArray[np.int64]  # their places in the reader
    episodes: NDArray[np.int64]
    closing: Marks  # the last of its episode
    before_gap: Marks
    fresh: Marks  # its episode began before any was over

    @property
    def opening(self) -> Marks:
        return np.append(True, self.closing[:-1])


def arrange(reader: Reader, columns: Columns) -> tuple[Rows, list[int]]:
    """Return the rows, and the columns that are sensors."""
    episodes = reader.names(columns.roles["episode"])[0]
    if (episodes < 0).any():
        raise reader.refuse(episodes.argmin(), columns.roles["episode"], FILL)
    groups = Grouping(episodes)
    findings = _sparing_a_sensor(survey(reader, columns, groups), columns)
    step = columns.roles.get("step")
    if step is None:
        direction = columns.direction or rows_direction(reader, columns, groups, findings)
        findings = _settled(reader, columns, findings, direction, False)
        step, keys = _keys(reader, columns, groups, findings, direction)
    else:
        keys = reader.numbers(step)
        if (wrong := keys != np.floor(keys)).any():
            raise reader.refuse(wrong.argmax(), step, "; number each episode's steps 0, 1, 2, ...")
        direction = direction_of(groups.strides(keys)) or 1
        findings = _settled(reader, columns, findings, direction, True)
    left_out = {it.column for it in findings}
    sensors = [it for it in columns.sensors if it not in left_out]
    _say(reader, findings, sensors, direction < 0 and "step" not in columns.roles)

    places = np.arange(len(episodes))
    written = places * (episodes_direction(reader, columns) or direction)
    if written[-1] < 0:
        episodes = pd.factorize(episodes[::-1])[0][::-1]
    order = np.lexsort((places * direction, keys, episodes))
    closing = np.append(np.diff(episodes[order]) != 0, True)
    gaps = np.zeros(len(order), bool) if step is None else _gaps(reader, step, keys, order, closing)
    spans = pd.Series(written).groupby(episodes)
    fresh = (spans.transform("min") <= spans.max().min()).to_numpy()
    return Rows(order, episodes[order], closing, gaps, fresh[order]), sensors


def _sparing_a_sensor(findings: list[Finding], columns: Columns) -> list[Finding]:
    """A log has a sensor. If all its columns could be bookkeeping, it is the one in doubt."""
    if len(findings) < len(columns.sensors):
        return findings
    doubtful = [it for it in findings if it.kind not in (Kind.TIME, Kind.CLOCK)]
    if len(findings) == 1 and findings[0].kind is Kind.CLOCK:
        return []
    return [it for it in findings if it is not doubtful[0]] if len(doubtful) == 1 else findings


def _settled(
    reader: Reader, columns: Columns, findings: list[Finding], direction: int, has_step: bool
) -> list[Finding]:
    """Return those that are no sensors. What counts down as time passes is one."""
    counters = Kind.CLOCK, Kind.COUNT
    found = [
        it
        for it in findings
        if it.kind is not Kind.DRIFT and not (it.kind in counters and it.direction == -direction)
    ]
    counts = [it for it in found if it.kind is Kind.COUNT]
    others = [it for it in found if it.kind is not Kind.COUNT]
    clocks = (it.values for it in found if it.kind is Kind.CLOCK and it.values is not None)
    if has_step or any(
        np.array_equal(clock - clock.min(), it.values - it.values.min())
        for clock in clocks
        for it in counts
        if it.values is not None
    ):
        return others
    actions = reader.names(columns.roles["action"])
    for it in counts:
        # With one action, that may be what raises it. Where the reward follows it, it matters.
        is_unclear = len(counts) > 1 or len(actions[1]) < 2 or it.direction is None
        if not columns.nexts and (is_unclear or _decides_reward(reader, columns, it, actions[0])):
            name = reader.name(it.column)
            raise InputError(
                f"{reader.sheet.place}: {name!r} may be the step or a sensor, since it counts each "
                f"episode's rows; say which with --column step={name} or --column sensor={name}"
            )
    return found


def _decides_reward(
    reader: Reader, columns: Columns, count: Finding, actions: NDArray[np.int64]
) -> bool:
    """Does it, with the action, give the reward in rows that repeat, where the action does not?"""
    if "reward" not in columns.roles:
        return False
    rewards = pd.Series(reader.numbers(columns.roles["reward"]))
    by_both = rewards.groupby([count.values, actions]).nunique()
    is_decided = 2 * len(by_both) <= len(rewards) and by_both.max() <= 1
    return bool(is_decided and rewards.groupby(actions).nunique().max() > 1)


def _keys(
    reader: Reader, columns: Columns, groups: Grouping, findings: list[Finding], direction: int
) -> tuple[int | None, Reals]:
    """Return the column that serves as the step, if one does, and what to sort each episode by."""
    for it in findings:
        if it.kind in (Kind.CLOCK, Kind.COUNT) and it.values is not None:
            strides = np.diff(it.values[np.lexsort((it.values, groups.episodes))])[groups.within]
            is_whole = (it.values == np.rint(it.values)).all()
            if is_whole and strides.all() and (strides == 1).mean() >= MOSTLY:
                return it.column, it.values
    clocks = [it for it in findings if it.kind in (Kind.TIME, Kind.ROW) and it.values is not None]
    if not (columns.direction or any(it.direction == direction for it in findings)):
        for it in (it for it in clocks if it.direction is None):
            name = reader.name(it.column)
            assert it.values is not None
            pairs = pd.DataFrame({"episode": groups.episodes, "time": it.values})
            if is_clock_name(name) and not (pairs.duplicated().any() or pairs.time.hasnans):
                return None, it.values
            if not columns.nexts:
                raise InputError(
                    f"{reader.sheet.place}: {name!r} is {it.kind.value} that goes back and forth "
                    "within an episode; sort the rows, or if they are in the order of play, give "
                    "--column order=oldest-first"
                )
    return None, np.zeros(len(groups.episodes))


def _say(reader: Reader, findings: list[Finding], sensors: list[int], is_reversed: bool) -> None:
    said = ", ".join(f"{reader.name(it.column)!r} ({it.kind.value})" for it in findings)
    place = reader.sheet.place
    if not sensors:
        raise InputError(
            f"{place}: no sensor is left beside {said:.300}; name one with --column sensor=NAME"
        )
    if findings:
        name = reader.name(findings[0].column) if len(findings) == 1 else "NAME"
        message = f"left out of the sensors: {said:.300}; --column sensor={name} keeps one"
        warnings.warn(f"{place}: {message}", stacklevel=6)
    if is_reversed:
        warnings.warn(f"{place}: the rows come newest first, and are read upwards", stacklevel=6)


def _gaps(
    reader: Reader, index: int, steps: Reals, order: NDArray[np.int64], closing: Marks
) -> Marks:
    """Mark the rows whose next step is missing."""
    strides = np.where(closing, 1, np.append(np.diff(steps[order]), 1))
    if (twice := strides == 0).any():
        pair = np.sort(order[twice.argmax() :][:2])
        first = reader.sheet.row_name(int(reader.rows[pair[0]]))
        message = f", as in {first} of the same episode; delete or renumber one"
        raise reader.refuse(pair[1], index, message)
    if (gaps := strides > 1).any():
        message = (
            f", but the step before it is missing ({gaps.sum():,} such in all); "
            "nothing is learned across a gap"
        )
        warnings.warn(str(reader.refuse(order[gaps.argmax() + 1], index, message)), stacklevel=6)
    return gaps
