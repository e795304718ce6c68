"""Decide whether the rows of a log without a column of steps come oldest or newest first."""

from collections.abc import Collection

import numpy as np

from fml_datasets.columns import ENDINGS, Columns
from fml_datasets.logs.bookkeeping import ColumnKind, Finding, Grouping, direction_of, numbered
from fml_datasets.logs.causality import Verdict, by_the_actions
from fml_datasets.logs.cells import Mask, Reader
from fml_datasets.logs.times import seconds_of
from fml_engine.contract.errors import InputError

_SAY_WHICH = "say which with --column order=newest-first or --column order=oldest-first"
_OR_SHIFT = f"{_SAY_WHICH}, or if a row holds the sensors after its action, move them a row down"
_MANY_EPISODES = 5  # the numbers of so many are unlikely to be in order by chance


def rows_direction(
    reader: Reader, columns: Columns, groups: Grouping, findings: list[Finding]
) -> int:
    """Return 1 for oldest first and -1 for newest first. Ambiguous evidence is refused.

    The evidence, strongest first: next_ values that chain, timestamps, the places of endings,
    counters, the effects of the actions, and the numbers of rows and episodes.
    """
    if not groups.within.any():
        return 1
    if chained := _chaining(reader, columns, groups, {it.column for it in findings}):
        return chained

    def going(direction: int, *kinds: ColumnKind) -> list[str]:
        found = (it for it in findings if it.direction == direction and it.kind in kinds)
        return [reader.name(it.column) for it in found]

    def unclear(cause: str, way_out: str = _SAY_WHICH) -> InputError:
        problem = f"the rows may come oldest or newest first, since {cause}"
        return InputError(f"{reader.sheet.place}: {problem}; {way_out}")

    endings, flag, looks_shifted = _endings(reader, columns, groups)
    episodes = episodes_direction(reader, columns)
    later, earlier = going(1, ColumnKind.TIME), going(-1, ColumnKind.TIME)
    rising, falling = (going(it, ColumnKind.CLOCK, ColumnKind.COUNT) for it in (1, -1))
    is_timed = bool(later or going(1, ColumnKind.CLOCK) or columns.nexts)
    is_flagged = flagged_rows(reader, columns)
    if endings > 0 and "episode" not in columns.roles and not is_flagged[-1]:
        # The episodes were cut below each flag, so that its place in them is no evidence.
        is_turned = not is_timed and _effects(reader, columns, groups, findings).direction < 0
        endings = 0 if is_turned else endings
    if later and (earlier or endings < 0):
        other = f"{earlier[0]!r} falls" if earlier else f"{flag!r} marks episodes' first rows"
        raise unclear(f"{later[0]!r} rises but {other}")
    if earlier and endings > 0:
        raise unclear(f"{earlier[0]!r} falls but {flag!r} marks episodes' last rows")
    if later or earlier:
        return 1 if later else -1
    if endings > 0:
        return 1
    if endings < 0:
        if not falling and (rising or (looks_shifted and episodes >= 0)):
            way_out = "mark each episode's last row, or give --column order=newest-first"
            raise unclear(f"{flag!r} marks episodes' first rows, but nothing counts down", way_out)
        return -1
    if going(1, ColumnKind.CLOCK) and not going(-1, ColumnKind.CLOCK):
        return 1
    if going(-1, ColumnKind.CLOCK) and not rising:
        return -1
    if columns.nexts:  # each row holds its own result
        return 1
    effects = _effects(reader, columns, groups, findings)
    backwards = f"each change of {effects.sensor!r:.40} goes with the action in the row below"
    if rising and not falling:
        if effects.direction < 0 and effects.is_sure:
            raise unclear(f"{rising[0]!r} rises but {backwards}", _OR_SHIFT)
        return 1
    counters = falling + going(-1, ColumnKind.ROW, ColumnKind.ID)
    numbers = _index_direction(reader, columns, groups) < 0
    if not rising and bool(counters) + numbers + (episodes < 0) > 1:
        return -1
    if counters := counters + going(-1, ColumnKind.DRIFT):
        name = counters[0]
        otherwise = f"step={name}" if name in falling else "order=newest-first"
        way_out = f"if it is a sensor, give --column sensor={name}, and else --column {otherwise}"
        raise unclear(f"{name!r} falls as a step or a time would", way_out)
    if effects.direction < 0:
        if episodes > 0:
            raise unclear(f"the numbers of the episodes rise but {backwards}", _OR_SHIFT)
        if not (numbers or episodes < 0):  # sensors that were logged after the action look alike
            raise unclear(backwards, _OR_SHIFT)
        return -1
    if (numbers or episodes < 0) and not effects.is_sure:
        raise unclear(f"the numbers of the {'rows' if numbers else 'episodes'} fall")
    return 1


def flagged_rows(reader: Reader, columns: Columns) -> Mask:
    flags = [reader.flags(columns.roles[it]) == 1 for it in ENDINGS if it in columns.roles]
    return np.asarray(np.any([np.zeros(len(reader.rows), bool), *flags], axis=0))


def _effects(
    reader: Reader, columns: Columns, groups: Grouping, findings: list[Finding]
) -> Verdict:
    """Ask the actions. A flagged row may belong to the episode on either side, and is left out."""
    pairs = np.column_stack([groups.order[:-1], groups.order[1:]])[groups.within]
    pairs = pairs[~flagged_rows(reader, columns)[pairs].any(axis=1)]
    sensors = sorted(set(columns.sensors) - {it.column for it in findings})
    return by_the_actions(reader, sensors, columns.roles["action"], pairs)


def episodes_direction(reader: Reader, columns: Columns) -> int:
    """Return 1 if the numbers in the episodes' names rise down the file, -1 if they fall, or 0."""
    index = columns.roles.get("episode")
    if index is None or (parts := numbered(reader.names(index)[1])[1]) is None:
        return 0
    strides = np.diff(parts)
    if len(parts) < _MANY_EPISODES and (abs(strides) != 1).any():
        return 0
    if len(parts) >= 2 * _MANY_EPISODES:  # those of several environments overtake each other
        numbers = np.cumsum(strides)
        trend = np.corrcoef(np.arange(len(numbers)), numbers)[0, 1] if strides.any() else 0
        return int(np.sign(trend)) if abs(trend) > 0.9 else 0
    return direction_of(strides) or 0


def _index_direction(reader: Reader, columns: Columns, groups: Grouping) -> int:
    if (index := columns.row_numbers) is None:
        return 0
    values = seconds_of(reader, index, groups.order)
    values = reader.numbers_if_any(index) if values is None else values
    return 0 if values is None else groups.direction(values) or 0


def links(
    reader: Reader, columns: Columns, groups: Grouping, skipped: Collection[int] = ()
) -> tuple[Mask, Mask]:
    """Return `[rows - 1]` twice: a row's next values are those of the row below, or the reverse."""
    below, above = groups.within.copy(), groups.within.copy()
    for index, partner in columns.nexts.items():
        if index not in skipped:
            now, after = (it[groups.order] for it in reader.read([index, partner])[0])
            below &= after[:-1] == now[1:]
            above &= after[1:] == now[:-1]
    return below, above


def _chaining(reader: Reader, columns: Columns, groups: Grouping, skipped: Collection[int]) -> int:
    """Return 1 if most rows' next_ values are those of the row below, -1 if above, or else 0."""
    below, above = links(reader, columns, groups, skipped)
    if 2 * max(below.sum(), above.sum()) < groups.within.sum():
        return 0
    return int(np.sign(int(below.sum()) - int(above.sum())))


def _endings(reader: Reader, columns: Columns, groups: Grouping) -> tuple[int, str, bool]:
    """Return 1 if endings are at the bottom of their episodes, -1 if at the top, and their column.

    One row may follow an ending. The third result says that all episodes but the first begin with
    one, as they would if each flag were written a row late.
    """
    marked, name = np.zeros(len(groups.order), bool), ""
    for index in (columns.roles[it] for it in ENDINGS if it in columns.roles):
        flagged = reader.flags(index)[groups.order] == 1
        marked |= flagged
        if not name and flagged.any():
            name = reader.name(index)
    lengths = np.diff(groups.starts, append=len(marked))
    from_top = np.arange(len(marked)) - np.repeat(groups.starts, lengths)
    from_bottom = np.repeat(lengths, lengths) - 1 - from_top
    idle = reader.names(columns.roles["action"])[0][groups.order] < 0
    from_bottom -= np.repeat(idle[groups.starts + lengths - 1], lengths)  # such a row is a state
    top, bottom = from_top[marked], from_bottom[marked]
    is_late = not marked[0] and bool(marked[groups.starts[1:]].all())
    if (bottom <= 1).all() and ((top > 1).any() or ((bottom <= 0).all() and top.any())):
        return 1, name, False
    if (top <= 1).all() and ((bottom > 1).any() or (not top.any() and (bottom > 0).any())):
        return -1, name, is_late
    return 0, name, False
