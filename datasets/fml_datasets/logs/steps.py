"""From a table with one row a step to episodes."""

import hashlib
import warnings
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fml_datasets.episode import Origin
from fml_datasets.logs.cells import Reader, Reals
from fml_datasets.logs.columns import Columns, Renames, assign
from fml_datasets.logs.sheets import Sheet
from fml_datasets.series import Series
from fml_engine.contract.errors import InputError
from fml_engine.contract.space import MAX_ACTIONS, Gauge, Space

Marks = NDArray[np.bool_]
_FILL = "; fill it in, or delete the row"


class _Rows(NamedTuple):
    """In the order of play."""

    order: NDArray[np.int64]  # their places in the reader
    episodes: NDArray[np.int64]
    closing: Marks  # the last of its episode
    before_gap: Marks


def episodes_of(sheet: Sheet, renames: Renames, name: str) -> list[Series]:
    columns, reader = assign(sheet.header, renames, sheet.place), Reader(sheet)
    if not len(reader.rows):
        raise InputError(f"{sheet.place}: no rows below the header; add one for each step")
    rows, roles = _ordered(reader, columns), columns.roles
    actions, action_names = _actions(reader, roles["action"])
    actions = actions[rows.order]
    final = (actions < 0) & rows.closing & np.append(False, ~rows.closing[:-1])  # only a state
    _require(reader, rows, roles["action"], (actions < 0) & ~final)
    gauges, states, nexts = _sensors(reader, columns, rows)
    rewards = np.zeros(len(actions))
    if "reward" in roles:
        rewards = reader.numbers(roles["reward"])[rows.order]
        _require(reader, rows, roles["reward"], np.isnan(rewards) & ~final)
        if (stray := final & (abs(rewards) > 0)).any():
            message = (
                ", in a row without an action; put each reward beside the action that earned it"
            )
            raise reader.refuse(rows.order[stray.argmax()], roles["reward"], message)
    terminated = _endings(reader, roles, rows, final)
    reader.require_one_mark()

    # A run is rows that follow from each other. Each gets one more state: its last row's next.
    breaks = rows.closing | rows.before_gap
    if nexts is not None:
        breaks[:-1] |= (nexts[:-1] != states[1:]).any(axis=1) & ~np.isnan(nexts[:-1, 0])
    ends = np.flatnonzero(breaks) + 1
    states = np.insert(states, ends, np.nan if nexts is None else nexts[ends - 1], axis=0)
    space, digest = Space(action_names, gauges), hashlib.sha256(states.data).hexdigest()
    episodes = []
    for run, (start, end) in enumerate(pairwise([0, *ends.tolist()])):
        origin = Origin(name, digest, 0, int(rows.episodes[start]), "log", 0, 0, 1)
        last = end - int(final[end - 1])
        own = states[start + run : last + run + 1], actions[start:last], rewards[start:last]
        episodes += [Series(origin, space, *own, None, bool(terminated[end - 1]))] * (last > start)
    return episodes


def _require(reader: Reader, rows: _Rows, index: int, lacking: Marks) -> None:
    if lacking.any():
        more = f", as are {lacking.sum() - 1:,} more of its cells" * bool(lacking.sum() > 1)
        raise reader.refuse(rows.order[lacking].min(), index, more + _FILL)


def _ordered(reader: Reader, columns: Columns) -> _Rows:
    index = columns.roles["episode"]
    episodes = reader.names(index)[0]
    if (episodes < 0).any():
        raise reader.refuse(episodes.argmin(), index, _FILL)
    steps = np.zeros(len(episodes))
    if "step" in columns.roles:
        steps = reader.numbers(index := columns.roles["step"])
        if (wrong := steps != np.floor(steps)).any():
            raise reader.refuse(wrong.argmax(), index, "; number each episode's steps 0, 1, 2, ...")
    order = np.lexsort((steps, episodes))
    closing = np.append(np.diff(episodes[order]) != 0, True)
    strides = np.where(closing, 1, np.append(np.diff(steps[order]), 1))
    if "step" not in columns.roles:
        strides[:] = 1
    if (twice := strides == 0).any():
        first = reader.sheet.row_name(int(reader.rows[order[twice.argmax()]]))
        message = f", as in {first} of the same episode; delete or renumber one"
        raise reader.refuse(order[twice.argmax() + 1], index, message)
    if (gaps := strides > 1).any():
        message = (
            f", but the step before it is missing ({gaps.sum():,} such in all); "
            "nothing is learned across a gap"
        )
        warnings.warn(str(reader.refuse(order[gaps.argmax() + 1], index, message)), stacklevel=5)
    return _Rows(order, episodes[order], closing, gaps)


def _actions(reader: Reader, index: int) -> tuple[NDArray[np.int16], tuple[str, ...]]:
    codes, names = reader.names(index)
    if len(names) > MAX_ACTIONS:
        way_out = f"fml plans with up to {MAX_ACTIONS} discrete ones, so bin them"
        message = f", one of {len(names):,} different actions; {way_out}"
        raise reader.refuse((codes == MAX_ACTIONS).argmax(), index, message)
    reader.require_one_spelling(index, codes, names)
    ordered = tuple(sorted(names, key=lambda name: (len(name) * name.isdecimal(), name)))
    return np.array([*map(ordered.index, names), -1], np.int16)[codes], ordered


def _sensors(
    reader: Reader, columns: Columns, rows: _Rows
) -> tuple[tuple[Gauge, ...], Reals, Reals | None]:
    count, gauges = len(columns.sensors), []
    both = np.empty((1 + bool(columns.nexts), len(rows.order), count))
    for place, index in enumerate(columns.sensors):
        values, labels = reader.read([index, *columns.nexts[place : place + 1]])
        for table, column in zip(both, values, strict=True):
            table[:, place] = column[rows.order]
        _require(reader, rows, index, np.isnan(both[0, :, place]))
        name = reader.sheet.header[index].strip()
        gauges.append(Gauge(name, categorical=bool(labels), labels=labels))
    if not columns.nexts:
        return tuple(gauges), both[0], None
    lacking = np.isnan(both[1])
    lacking[lacking.all(axis=1)] = False  # such a row is read as if there were no next_ columns
    for index, marks in zip(columns.nexts, lacking.T, strict=True):
        _require(reader, rows, index, marks)
    return tuple(gauges), both[0], both[1]


def _endings(reader: Reader, roles: dict[str, int], rows: _Rows, final: Marks) -> Marks:
    """Mark the rows at which the world ended. `done` is an ending unless truncated."""
    before_final, flags = np.append(final[1:], False), {}
    for role in ("terminated", "done", "truncated"):
        flags[role] = np.zeros(len(final), bool)
        if role in roles:
            values = reader.flags(roles[role])[rows.order]
            _require(reader, rows, roles[role], np.isnan(values) & ~final)
            if (early := (values == 1) & ~rows.closing & ~before_final).any():
                message = ", but its episode goes on; give the later rows an episode of their own"
                raise reader.refuse(rows.order[early.argmax()], roles[role], message)
            flags[role] = (values == 1) | (final & np.roll(values == 1, 1))
    return flags["terminated"] if "terminated" in roles else flags["done"] & ~flags["truncated"]
