"""From a table with one row a step to episodes."""

import hashlib
import warnings
from itertools import pairwise

import numpy as np
import pyarrow as pa

from fml_datasets.arrays.episode import ArrayEpisode
from fml_datasets.column_names import fold, option
from fml_datasets.columns import ENDINGS, ColumnMapping, Columns, assign, lasting
from fml_datasets.episode import Origin
from fml_datasets.logs.actions import read_actions
from fml_datasets.logs.boundaries import lacks_next
from fml_datasets.logs.cells import Mask, Reader, Reals
from fml_datasets.logs.comparing import Indices
from fml_datasets.logs.grids import as_grids
from fml_datasets.logs.order import Rows, arrange, require_filled
from fml_datasets.logs.peeking import Peek
from fml_datasets.logs.resets import Resets, Steps
from fml_datasets.logs.sensors import read_sensors, refuse_late_endings
from fml_datasets.logs.sheets import Sheet, with_a_row_a_step
from fml_datasets.logs.time_limits import Runs, cut_by_limit, doubtful_endings
from fml_datasets.logs.vectors import unpack_arrays
from fml_engine.contract.errors import InputError
from fml_engine.contract.space import Space


def episodes_of(sheet: Sheet, mapping: ColumnMapping, name: str) -> list[ArrayEpisode]:
    """Return the episodes of a log called `name`. A gap in an episode's rows cuts it in two."""
    renames = mapping.for_header(sheet.header)
    columns = assign(sheet.header, renames, sheet.place, Peek(sheet))
    if "reward" in columns.roles and (columns.nexts or "episode" in columns.roles):
        sheet = with_a_row_a_step(sheet, columns.roles["reward"], columns.sensors)
    texts = set(range(len(sheet.header))) - {*columns.sensors, *columns.nexts.values()}
    texts -= {columns.roles.get("reward"), columns.roles.get("step"), *columns.action_parts}
    reader = Reader(sheet, fold(renames.get("decimal", "")), texts)
    if not len(reader.rows):
        raise InputError(f"{sheet.place}: no rows below the header; add one for each step")
    columns, grids = unpack_arrays(reader, columns)
    columns, actions, action_names, bins = read_actions(
        reader, columns, str(renames.get("bins", ""))
    )
    columns = _with_endings(reader, columns)
    (rows, sensor_columns), roles = arrange(reader, columns), columns.roles
    actions = actions[rows.order]
    final = (actions < 0) & rows.closing & np.append(False, ~rows.closing[:-1])  # a last state
    require_filled(reader, rows, roles["action"], (actions < 0) & ~final)
    known = list(mapping.remembered.get("sensor", ()))
    sensors, states, nexts = read_sensors(reader, columns, sensor_columns, rows, known)
    is_unsure = (
        nexts is None and not {"episode", "step"} & roles.keys() and not {*ENDINGS} & renames.keys()
    )
    if is_unsure and (flag := roles.get("done", roles.get("terminated"))) is not None:
        refuse_late_endings(reader, flag, rows, states)
    rewards = np.zeros(len(actions))
    if "reward" in roles:
        rewards = reader.numbers(roles["reward"])[rows.order]
        require_filled(reader, rows, roles["reward"], np.isnan(rewards) & ~final)
        if (stray := final & (abs(rewards) > 0)).any():
            way_out = "put each reward beside the action that earned it"
            message = f", in a row without an action; {way_out}"
            raise reader.refuse(rows.order[stray.argmax()], roles["reward"], message)
    flags = _flags(reader, roles, rows, final)
    trailing = _resets_after_endings(rows, flags, rewards) & ~final
    final, actions[trailing] = final | trailing, -1
    terminated, flagged = _endings(reader, roles, rows, final, flags)

    is_text = np.array([bool(it.labels) for it in sensors])
    steps = Steps(states, nexts, is_text, actions, rewards, terminated, flagged)
    resets, false_endings = Resets(rows, steps).find()
    _warn_of_resets(reader, rows, resets | trailing, false_endings)
    if nexts is not None:
        nexts[false_endings] = np.nan

    # A run is rows that follow from each other. Each gets one more state: its last row's next.
    breaks = rows.closing | rows.before_gap | resets
    if nexts is not None:
        breaks[:-1] |= (nexts[:-1] != states[1:]).any(axis=1) & ~np.isnan(nexts[:-1, 0])
    ends = np.flatnonzero(breaks) + 1
    if "done" in roles and not {"terminated", "truncated"} & roles.keys():
        is_grid = np.array([grids is not None and it.name == grids.name for it in sensors])
        coded = steps._replace(is_text=is_text | is_grid)  # a grid's number is only a name
        terminated = _without_time_limits(reader, roles["done"], rows, coded, ends)
    states = np.insert(states, ends, np.nan if nexts is None else nexts[ends - 1], axis=0)
    space = Space(action_names, sensors, columns=lasting({**renames, "bins": bins}))
    digest = hashlib.sha256(states.data).hexdigest()
    episodes = []
    for run, (start, end) in enumerate(pairwise([0, *ends.tolist()])):
        number = int(rows.episodes[start]) if "episode" in roles else run
        origin = Origin(name, digest, 0, number, "log", 0, 0, 1)
        last = end - int(final[end - 1])
        arrays = states[start + run : last + run + 1], actions[start:last], rewards[start:last]
        if last > start and not resets[start]:
            episodes.append(ArrayEpisode(origin, space, *arrays, None, bool(terminated[end - 1])))
    return as_grids(episodes, grids, sheet.place) if grids else episodes


def _with_endings(reader: Reader, columns: Columns) -> Columns:
    """Without a column of endings, make one from `not_done`, or else from missing next states."""
    roles = columns.roles
    if {"done", "terminated"} & roles.keys():
        return columns
    if "not_done" in roles:
        name, ends = reader.name(roles["not_done"]), reader.flags(roles["not_done"]) == 0
    elif "episode" not in roles and (ends := lacks_next(reader, columns))[:-1].any():
        name = "done"
    else:
        return columns
    return columns._replace(roles=roles | {"done": reader.add(name, pa.array(ends))})


def _without_time_limits(
    reader: Reader, done: int, rows: Rows, steps: Steps, ends: Indices
) -> Mask:
    """Return the rows that are terminated, where `done` may mark time limits too."""
    terminated, name = steps.terminated.copy(), reader.name(done)
    if rows.is_shuffled:
        if len(unclear := doubtful_endings(steps)):
            message = (
                ", but steps like it go on in other rows, and shuffled rows do not tell a time "
                "limit from an ending by chance; "
                f"give {option('terminated', name)} if none is a time limit, "
                f"{option('truncated', name)} if all are, or else add a column 'truncated'"
            )
            raise reader.refuse(rows.order[unclear].min(), done, message)
        return terminated
    starts = np.append(0, ends[:-1])
    lengths = ends - starts - (steps.actions[ends - 1] < 0)
    starts, ends, lengths = (it[lengths > 0] for it in (starts, ends, lengths))
    runs = Runs(starts + lengths - 1, lengths, (starts == 0) | ~rows.opening[starts])
    if (cut := cut_by_limit(steps, runs)).any():
        terminated[ends[cut] - 1] = False
        warnings.warn(
            f"{reader.sheet.place}: {name!r:.40} also marks a time limit of {lengths.max():,} "
            f"steps, so {cut.sum():,} episodes count as truncated; if they did end, give "
            f"{option('terminated', name)}",
            stacklevel=5,
        )
    return terminated


def _warn_of_resets(reader: Reader, rows: Rows, resets: Mask, false_endings: Mask) -> None:
    for mask, what in (
        (resets, "a row after an ending that only resets the environment"),
        (false_endings, "an ending whose next_ values are the start of another episode"),
    ):
        if mask.any():
            place = reader.place_of(rows.order[mask].min())
            left_out = "such rows are" if mask is resets else "those values are"
            message = f"{what} ({mask.sum():,} in all); {left_out} left out"
            warnings.warn(f"{reader.sheet.place}, {place}: {message}", stacklevel=5)


def _flags(reader: Reader, roles: dict[str, int], rows: Rows, final: Mask) -> dict[str, Mask]:
    """Return the rows that each of done, terminated and truncated marks."""
    flags = {role: np.zeros(len(final), bool) for role in ENDINGS}
    for role in (it for it in ENDINGS if it in roles):
        values = reader.marks(roles[role])[rows.order]
        require_filled(reader, rows, roles[role], np.isnan(values) & ~final)
        flags[role] = values == 1
    return flags


def _resets_after_endings(rows: Rows, flags: dict[str, Mask], rewards: Reals) -> Mask:
    """Mark the rows of a reset that follow an ending in its episode. They hold its last state."""
    flagged = np.logical_or.reduce([*flags.values()])
    after = np.append(False, (flagged & ~rows.closing)[:-1])
    resets = after & rows.closing & ~flagged & (rewards == 0)
    unfollowed = flagged & rows.closing  # only an environment's last ending can be
    is_usual = unfollowed.sum() <= min(resets.sum(), (rows.fresh & rows.closing).sum())
    return np.asarray(resets & is_usual)


def _endings(
    reader: Reader, roles: dict[str, int], rows: Rows, final: Mask, flags: dict[str, Mask]
) -> tuple[Mask, Mask]:
    """Mark where the world ended, and where it ended or was cut. `done` is either."""
    for role, mask in flags.items():
        if (early := mask & ~rows.closing & ~np.append(final[1:], False)).any():
            message = ", but its episode goes on; give the later rows an episode of their own"
            if "episode" in roles:
                message += f", or give {option('ignore', reader.name(roles['episode']))}"
            raise reader.refuse(rows.order[early.argmax()], roles[role], message)
    done, terminated, truncated = (flags[it] | (final & np.roll(flags[it], 1)) for it in ENDINGS)
    return terminated if "terminated" in roles else done & ~truncated, done | terminated | truncated
