"""Expand a question's raw readings into a table of sensors."""

import math
from collections import Counter
from collections.abc import Sequence

import numpy as np

from fml.models.core.table import Feature, Integers, Table
from fml.models.objects.clocks import LONGEST_BEAT, Clock, find_clock
from fml.models.objects.compiled.codes import (
    EDGE,
    NOWHERE,
    UNKNOWN,
    Gait,
    RawFeature,
)
from fml.models.objects.lessons import Rows
from fml.models.objects.schema import DIRECTION_BITS, Move, Schema, Target, mask_of
from fml.models.objects.sensors import AHEAD, AROUND, IN_THE_WAY, SHOTS_PRESENT, Groups, probes_of
from fml_engine.contract.observation import CATEGORIES

_TIMES = (RawFeature.IDLE, RawFeature.AGE, RawFeature.TICK)
_NUMBERS = (
    *_TIMES,
    RawFeature.RUN,
    RawFeature.STOCK,
    RawFeature.BORN_SO_FAR,
    RawFeature.POSITION,
    RawFeature.OFFSET,
)
_WAYS = (
    RawFeature.HEADING,
    RawFeature.FACING,
    RawFeature.MOVED,
    RawFeature.LAST_MOVE,
    RawFeature.TOWARD,
)
_MAX_CLOCKS = 4
_LONGEST_COOLDOWN = 12
_LOCAL_PRICE = 24.0  # bits
_WIN_WEIGHT = 4
_RARELY = 0.1  # of the usual rate
_BITS = np.arange(EDGE.bit_length())


def build_table(
    schema: Schema,
    question: Target,
    rows: Rows,
    groups: Groups,
    beats: Sequence[Clock] = (),
    wins: Sequence[int] = (),
    trodden: int = 0,
) -> Table | None:
    """Return None without a case. `beats` are clocks of the tick that other questions follow.

    `wins` are the frames of wins. What vanishes in one is too precious to be pruned as rare.
    `trodden` are types that count as passable until the rows say otherwise.
    General sensors come first, and those that never vary are left out.
    """
    if question.stage in ("move", "push", "turn"):
        rows = rows.where(rows.labels != UNKNOWN)
    if not len(rows.labels):
        return None
    entered = trodden | types_entered(schema, question, rows)
    sensors: list[Feature] = []
    values, prices = [], []
    columns: dict[int, list[int]] = {}
    for probe in probes_of(groups):
        columns[probe] = []
        for sensor in _sensors_of(schema, probe, rows, entered, beats):
            column = sensor.values(rows.readings[probe])
            if column.min() != column.max():
                columns[probe].append(len(sensors))
                sensors.append(sensor)
                values.append(column)
                prices.append(_price(sensor, int(column.max()) - int(column.min())))

    chosen = [[column for probe in groups[0] for column in columns[probe]]]
    for group in groups[1:]:
        together = [column for probe in group for column in columns[probe]]
        # A time and each of its clocks stand alone: one that is real must not bring in the rest.
        chosen += [[column] for column in together] if group[0] in _TIMES else [together]
    inputs = np.array(values, np.float32).reshape(len(sensors), len(rows.labels)).T
    optional = [group for group in chosen[1:] if group]
    weights = np.ones(len(rows.labels))
    if question.stage == "fate":
        weights[np.isin(rows.frames, wins) & (rows.labels != 0)] = _WIN_WEIGHT
    groups = [chosen[0], *optional]
    return Table(sensors, prices, inputs, rows.labels, weights, groups, rows.thinning)


def _price(sensor: Feature, spread: int) -> float:
    """A place or a long period may owe its fit to the layout of the training levels."""
    local = sensor.modulus > LONGEST_BEAT or sensor.raw & 255 == RawFeature.POSITION
    return math.log2(sensor.modulus or spread) + _LOCAL_PRICE * local


def find_beats(tables: Sequence[Rows]) -> list[Clock]:
    """Return the clocks of the tick that all the changes of some question keep to."""
    timed = [rows for rows in tables if RawFeature.TICK in rows.readings]
    found = Counter(find_clock(rows.readings[RawFeature.TICK], rows.labels != 0) for rows in timed)
    return [clock for clock, _ in found.most_common() if clock][:_MAX_CLOCKS]


def _sensors_of(
    schema: Schema, code: int, rows: Rows, entered: int, beats: Sequence[Clock]
) -> list[Feature]:
    probe, argument, readings = code & 255, code >> 8, rows.readings[code]
    if probe in _NUMBERS:
        clocks = _clocks(probe, rows, readings) if probe in _TIMES and not schema.flat else []
        clocks += [beat for beat in beats if probe == RawFeature.TICK and beat not in clocks]
        return [Feature(int(code), 0, *clock) for clock in clocks] + [Feature(int(code))]
    seen = int(np.bitwise_or.reduce(readings))
    masks = [1 << index for index in range(seen.bit_length()) if seen >> index & 1]
    if probe == RawFeature.ACTION:
        masks = [mask for mask in masks if bool(mask & DIRECTION_BITS) == bool(argument)]
        masks = masks if argument else [DIRECTION_BITS, *masks]
    elif code == SHOTS_PRESENT:
        masks = [1 << t for t, kind in enumerate(schema.types) if kind.category == "from_avatar"]
    elif probe == RawFeature.PRESENT and argument:
        masks = [1 << argument - 1]
    elif probe in _WAYS:
        masks.sort(key=lambda mask: mask != NOWHERE)
    else:
        kinds = list(enumerate(schema.types))
        sets = [mask_of(schema.having("pushable"))]
        sets += [mask_of([t for t, kind in kinds if kind.category == name]) for name in CATEGORIES]
        general = [mask for mask in sets if (mask & seen).bit_count() > 1 or mask == sets[1]]
        untrodden = [(2 * EDGE - 1) & ~entered] if probe in IN_THE_WAY else []
        masks = [mask for mask in (*untrodden, *general, *masks) if mask]
    return [Feature(int(code), mask) for mask in masks]


def ways_of(moves: list[Move]) -> list[np.ndarray]:
    """For each way of `AROUND`, mark the moves that set out that way."""
    forward = np.array([move.forward if move.gait == Gait.STEP else 1 for move in moves])
    side = np.array([move.side for move in moves])
    return [forward > 0, forward < 0, side > 0, side < 0]


def types_entered(schema: Schema, question: Target, rows: Rows) -> int:
    """Return the types that the question's objects, or what they pushed, were seen to move onto."""
    if question.stage not in ("move", "push"):
        return 0
    went = [goes[rows.labels] for goes in ways_of(schema.moves)]

    def met(probes: list[int], ways: list[np.ndarray]) -> int:
        """An entry that is very rare does not count: the obstacle may just have left."""
        faced, entered = np.zeros(len(_BITS)), np.zeros(len(_BITS))
        for probe, moved in zip(probes, ways, strict=True):
            if probe in rows.readings:
                masks, inverse = np.unique(rows.readings[probe], return_inverse=True)
                types = masks[:, None] >> _BITS & 1
                faced += np.bincount(inverse) @ types
                entered += np.bincount(inverse, moved) @ types
        usual = np.mean(ways)
        return mask_of(np.flatnonzero(entered > _RARELY * usual * faced).tolist())

    if question.stage == "push":
        floors = met([AHEAD], went[:1]) & ~mask_of(schema.having("pushable"))
        return floors | met([RawFeature.BEYOND], went[:1])
    return met(AROUND, went)


def _clocks(probe: int, rows: Rows, times: Integers) -> list[Clock]:
    """Look for a period in all changes together and in each label's times, type by type."""
    events = [rows.labels != 0, *(rows.labels == it for it in list(rows.thinning)[:8] if it)]
    types = rows.readings.get(RawFeature.TYPE, np.zeros_like(times))
    found = []
    for own in (types == kind for kind in np.unique(types)):
        if probe == RawFeature.AGE and RawFeature.LAST_MOVE in rows.readings:
            found.append(_course_clock(rows.where(own & (rows.labels > 0))))
        found += [find_clock(times[own], happened[own]) for happened in events]
    clocks = list(dict.fromkeys(filter(None, found)))[:_MAX_CLOCKS]
    # What comes every 60 ticks may come at one of the moves that are made every 6.
    beats = [
        (beat, phase % beat)
        for period, phase in clocks[:1]
        for beat in range(2, _LONGEST_COOLDOWN + 1)
        if period > LONGEST_BEAT and period % beat == 0
    ]
    return list(dict.fromkeys(clocks + beats))


def _course_clock(moves: Rows) -> Clock | None:
    """Find the ages at which a walker that was not held up takes a new direction."""
    if not len(moves.labels):
        return None
    pause = int(np.bincount(moves.readings[RawFeature.IDLE]).argmax())
    last = moves.readings[RawFeature.LAST_MOVE]
    moves = moves.where((moves.readings[RawFeature.IDLE] == pause) & (last != NOWHERE))
    last, changed = moves.readings[RawFeature.LAST_MOVE], np.zeros(len(moves.labels), bool)
    for way in np.unique(last):
        labels = moves.labels[last == way]
        changed[last == way] = labels != np.bincount(labels).argmax()
    # A direction that is drawn during a pause shows at the next move.
    return find_clock(moves.readings[RawFeature.AGE], changed, widest=pause + 1)
