"""Read a log's sensors and their next values, and refuse those that would teach a false step."""

from typing import NamedTuple

import numpy as np

from fml_datasets.column_names import fold, is_earlier, option
from fml_datasets.columns import Columns
from fml_datasets.logs.bookkeeping import MOSTLY
from fml_datasets.logs.cells import Mask, Reader, Reals
from fml_datasets.logs.order import Rows, require_filled
from fml_engine.contract.errors import InputError
from fml_engine.contract.space import MAX_SENSORS, Sensor

_LEAST_CHANGES = 20  # by so many, one column does not follow another by chance
_COMPARED_ROWS = 400
_LEAST_ENDINGS = 5


class Readings(NamedTuple):
    sensors: tuple[Sensor, ...]
    states: Reals  # [rows, sensors], in the order of play
    nexts: Reals | None  # likewise; NaN where a row has none


def read_sensors(
    reader: Reader, columns: Columns, indices: list[int], rows: Rows, known: list[str]
) -> Readings:
    """A sensor that is among the `known` ones takes their letter case."""
    if len(indices) > MAX_SENSORS:
        cause = f"{len(indices):,} sensors, where fml takes {MAX_SENSORS}"
        raise InputError(f"{reader.sheet.place}: {cause}; leave some out with --column ignore=NAME")
    paired, spellings = np.isin(indices, list(columns.nexts)), {fold(it): it for it in known}
    both, sensors = np.empty((1 + paired.any(), len(rows.order), len(indices))), []
    for place, index in enumerate(indices):
        values, labels = reader.read([index, *([columns.nexts[index]] if paired[place] else [])])
        both[:, :, place] = [column[rows.order] for column in values]
        require_filled(reader, rows, index, np.isnan(both[0, :, place]))
        name = spellings.get(fold(reader.name(index)), reader.name(index))
        sensors.append(Sensor(name, categorical=bool(labels), labels=labels))
    if not paired.any():
        _refuse_unnamed_next(reader, columns, indices, both[0], ~(rows.closing | rows.before_gap))
        return Readings(tuple(sensors), both[0], None)
    for place in np.flatnonzero(~paired).tolist():
        _require_constant(reader, columns, indices[place], both[0, :, place], rows)
    lacking = np.isnan(both[1])
    is_blank = lacking[:, paired].all(axis=1)  # such a row is read as if there were no next values
    both[1, is_blank], lacking[is_blank] = np.nan, False
    for place in np.flatnonzero(paired).tolist():
        require_filled(reader, rows, columns.nexts[indices[place]], lacking[:, place])
    return Readings(tuple(sensors), both[0], both[1])


def _require_constant(
    reader: Reader, columns: Columns, index: int, values: Reals, rows: Rows
) -> None:
    """Beside sensors that have next values, one that the user names may lack them if it stays."""
    if index not in columns.declared or np.diff(values)[~rows.closing[:-1]].any():
        name = reader.name(columns.origins.get(index, index))
        raise InputError(
            f"{reader.sheet.place}: some sensors have a next_ column, but {name!r:.40} has none; "
            f"give {option(f'next_{name}', 'NAME')}, or leave it out with {option('ignore', name)}"
        )


def _refuse_unnamed_next(
    reader: Reader, columns: Columns, indices: list[int], states: Reals, goes_on: Mask
) -> None:
    """Refuse a sensor that mostly is what another is a row later. A model would read the future."""
    rows = np.flatnonzero(goes_on)[:_COMPARED_ROWS]
    before, after = states[rows], states[rows + 1]
    origins = np.array([columns.origins.get(it, it) for it in indices])
    is_free = ~np.isin(indices, list(columns.declared))
    for place in np.flatnonzero(is_free):
        if (changes := before[:, place] != after[:, place]).sum() < _LEAST_CHANGES:
            continue
        shares = (before[changes] == after[changes, place, None]).mean(axis=0)
        others = origins[(shares > MOSTLY) & is_free & (origins != origins[place])]
        if len(others) and not is_earlier(now := reader.name(origins[place])):
            later = reader.name(others[0])
            raise InputError(
                f"{reader.sheet.place}: {later!r:.40} is the {now!r:.40} of the row after it; "
                f"say what it is with {option(f'next_{now}', later)} or {option('sensor', later)}"
            )


def refuse_late_endings(reader: Reader, flag: int, rows: Rows, states: Reals) -> None:
    """Refuse a column of endings that marks first rows, as CleanRL's `dones` does.

    Then the state jumps into a marked row and not out of it, and lands nearer to the log's first.
    """
    marked = np.flatnonzero(rows.closing[1:-1]) + 1
    if len(marked) < _LEAST_ENDINGS:
        return
    scale = states.std(axis=0) + 1e-300

    def distance(first: Reals, second: Reals) -> float:
        return float(np.linalg.norm((first - second) / scale, axis=1).mean())

    before, at, after = (states[marked + it] for it in (-1, 0, 1))
    if distance(before, at) > distance(at, after) and distance(at, states[0]) < distance(
        after, states[0]
    ):
        name = reader.name(flag)
        raise InputError(
            f"{reader.sheet.place}: {name!r:.40} seems to mark the first row of each episode; "
            f"say which it marks with {option('episode_start', name)} or {option('done', name)}, "
            "or if the newest row comes first, give --column order=newest-first"
        )
