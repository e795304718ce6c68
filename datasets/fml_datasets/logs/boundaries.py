"""Find each row's episode: from its column, or else from endings and restarts of the step."""

import re
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fml_datasets.column_names import is_environment, is_source, letters, option
from fml_datasets.columns import Columns
from fml_datasets.logs.bookkeeping import ID, MOSTLY, Grouping, numbered
from fml_datasets.logs.cells import FILL, Mask, Reader, Reals
from fml_datasets.logs.direction import flagged_rows, links
from fml_datasets.logs.times import steps_or_seconds
from fml_engine.contract.errors import InputError

Codes = NDArray[np.int64]
_STEP = re.compile(r"(episode|ep|sim)?(t|time|(time)?steps?|tick|frame)(id|no|num|idx|index)?")


class Episodes(NamedTuple):
    numbers: Codes  # [rows], counted in the order of the file
    sources: Codes  # [rows]: its file or run, each of which starts with an episode of its own
    columns: Columns  # without the sensors that only name episodes, and with the order if known
    is_shuffled: bool = False  # the rows are single transitions, and each counts as an episode


def find_episodes(reader: Reader, columns: Columns) -> Episodes:
    files = np.searchsorted(reader.sheet.file_starts, reader.rows, "right")
    named = {it: reader.names(it)[0] for it in _source_columns(reader, columns)}
    runs = [codes for index, codes in named.items() if not is_environment(reader.name(index))]
    sources, streams = _combined(files, *runs), _combined(files, *named.values())
    if "episode" in columns.roles:
        episodes = reader.names(index := columns.roles["episode"])[0]
        if (episodes < 0).any():
            raise reader.refuse(episodes.argmin(), index, FILL)
        if named and not _are_numbered_apart(reader, columns, episodes, named):
            sources = streams = files
        both = _combined(streams, episodes)
        if not (columns.nexts and _are_mixed(reader, columns, both)):
            return Episodes(both, sources if both.max() > episodes.max() else files * 0, columns)
        # Each row has its own result, so the column is not needed.
        columns = columns._replace(
            roles={it: at for it, at in columns.roles.items() if at != index}
        )

    columns = columns._replace(
        sensors=[it for it in columns.sensors if it not in named] or columns.sensors
    )
    groups, flagged = Grouping(streams), flagged_rows(reader, columns) | lacks_next(reader, columns)
    direction = columns.direction
    if columns.nexts:
        below, above = links(reader, columns, groups)
        if 2 * max(below.sum(), above.sum()) < (groups.within & ~flagged[groups.order][:-1]).sum():
            return Episodes(np.arange(len(files)), sources, columns, is_shuffled=True)
        direction = direction or int(np.sign(below.sum() - above.sum()))
    order, restarts, direction = _by_the_steps(reader, columns, groups, flagged, direction)
    firsts = _firsts(reader, columns, order, restarts, flagged) | (
        np.diff(streams[order], prepend=-1) != 0
    )
    episodes = np.empty(len(order), np.int64)
    episodes[order] = np.cumsum(firsts)
    columns = _without_episode_names(reader, columns._replace(direction=direction), order, firsts)
    return Episodes(_combined(episodes), sources, columns)


def lacks_next(reader: Reader, columns: Columns) -> Mask:
    """Mark the rows that have no next state, in a log whose others have one."""
    empty = [np.asarray(reader.column(it).is_null()) for it in columns.nexts.values()]
    return np.asarray(np.all(empty, axis=0) if empty else np.zeros(len(reader.rows), bool))


def _are_numbered_apart(
    reader: Reader, columns: Columns, episodes: Codes, named: Iterable[int]
) -> bool:
    """Tell whether several runs or environments use the same numbers for their episodes."""
    has_steps = _steps(reader, columns, Grouping(episodes)) is not None
    is_sure = not has_steps and any(letters(reader.name(it)) != "worker" for it in named)
    return is_sure or _are_mixed(reader, columns, episodes)


def _are_mixed(reader: Reader, columns: Columns, episodes: Codes) -> bool:
    """Tell whether an episode has a step twice or, without steps, an ending amid its rows."""
    groups = Grouping(episodes)
    if (steps := _steps(reader, columns, groups)) is not None:
        return bool(pd.DataFrame({"episode": episodes, "step": steps}).duplicated().any())
    within = groups.within
    is_inner = within[:-2] & within[1:-1] & within[2:]  # with a row above it, and two below
    return bool((flagged_rows(reader, columns)[groups.order][1:-2] & is_inner).any())


def _combined(*keys: Codes) -> Codes:
    """Number the distinct combinations as they come."""
    codes = np.zeros(len(keys[0]), np.int64)
    for key in keys:
        codes = pd.factorize(codes * (key.max() + 2) + key)[0]
    return codes


def _comes_in_blocks(codes: Codes | Reals) -> bool:
    """Tell whether no value returns after another."""
    return bool(len(pd.unique(codes)) == np.count_nonzero(np.diff(codes)) + 1)


def _source_columns(reader: Reader, columns: Columns) -> list[int]:
    """Return those that name one of several environments, or one run after another."""
    found = []
    for index in set(columns.doubtful) - columns.nexts.keys():
        if is_source(name := reader.name(index)):
            codes = reader.names(index)[0]
            found += [index] if is_environment(name) or _comes_in_blocks(codes) else []
    return sorted(found)


def _steps(reader: Reader, columns: Columns, groups: Grouping) -> Reals | None:
    """Return the values of the column of steps, or of one that has such a name."""
    if "step" in columns.roles:
        return steps_or_seconds(reader, columns.roles["step"], groups.order)[0]
    for index in sorted(set(columns.doubtful) - columns.nexts.keys()):
        if (name := reader.name(index)) != "T" and _STEP.fullmatch(letters(name)):
            values = reader.numbers_if_any(index)
            if values is not None and not np.isnan(values).any():
                return values
    return None


def _by_the_steps(
    reader: Reader, columns: Columns, groups: Grouping, flagged: Mask, direction: int
) -> tuple[Codes, Mask, int]:
    """Return the rows in the order of play, where among them the steps restart, and the direction.

    Steps that fall may count down. They mean newest first if endings come after their restarts.
    """
    order, restarts = groups.order, np.zeros(len(flagged), bool)
    if (steps := _steps(reader, columns, groups)) is None:
        return order[:: direction or 1], restarts, direction
    is_step = "step" in columns.roles
    if is_step and not pd.DataFrame({"stream": groups.episodes, "step": steps}).duplicated().any():
        return np.lexsort((steps, groups.episodes)), restarts, direction
    strides = np.where(groups.within, np.diff(steps[order]), 0)
    way = 1 if (strides > 0).sum() >= (strides < 0).sum() else -1
    if not direction and way < 0:
        jumps, ends = strides > 0, flagged[order]
        direction = -1 if is_step or (jumps & ends[1:]).sum() > (jumps & ends[:-1]).sum() else 0
    order = order[:: direction or 1]
    strides = np.diff(steps[order]) * way * (direction or 1)
    restarts[1:] = (strides < 0) | ((strides == 0) & flagged[order][:-1])
    return order, restarts, direction


def _firsts(reader: Reader, columns: Columns, order: Codes, restarts: Mask, flagged: Mask) -> Mask:
    """Mark the first rows of episodes. A row without an action, after an ending, is its last state.

    Where an ending lies a row away from a restart of the steps, the steps are believed.
    """
    if "episode_start" in columns.roles:
        restarts = restarts | (reader.flags(columns.roles["episode_start"])[order] == 1)
    idle = np.append(reader.names(columns.roles["action"])[0][order] < 0, False)
    flagged = flagged[order]
    lasts = (flagged & ~idle[1:]) | (idle[:-1] & np.append(False, flagged[:-1]))
    is_near = np.append(restarts[1:], False) | np.append(False, restarts[:-1])
    return np.asarray(restarts | (np.append(True, lasts[:-1]) & ~is_near))


def _without_episode_names(reader: Reader, columns: Columns, order: Codes, firsts: Mask) -> Columns:
    """Leave out a sensor that numbers the episodes, and refuse one that may show further ones."""
    sensors = list(columns.sensors)
    for index in set(sensors) & set(columns.doubtful) - columns.nexts.keys() if sensors[1:] else ():
        if (values := reader.numbers_if_any(index)) is None:
            codes, names = reader.names(index)
            numbers = numbered(names)[1]
            values = codes.astype(float) if numbers is None else numbers[codes]
        changes = np.diff(values := values[order], prepend=values[0]) != 0
        name, distinct = reader.name(index), len(pd.unique(values))
        may_name = _comes_in_blocks(values) or ID.fullmatch(name)
        if not (may_name and 1 < distinct <= len(values) / 2) or (values % 1).any():
            continue
        if (changes & ~firsts).any() and not columns.nexts:
            raise InputError(
                f"{reader.sheet.place}: no column 'episode', and {name!r:.40} may name the "
                f"episodes; give {option('episode', name)}, or sensor= or ignore= in its place"
            )
        if changes.sum() >= MOSTLY * firsts[1:].sum() and (abs(np.diff(values)) <= 1).all():
            sensors.remove(index)
    return columns._replace(sensors=sensors)
