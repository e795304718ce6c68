"""Which sensors each question may use, and its rows as a table of them."""

from dataclasses import replace

import numpy as np

from fml.models.objects.clocks import find_clock
from fml.models.objects.compiled.codes import (
    ANY_AVATAR,
    BACK,
    EDGE,
    FORWARD,
    HEALTH,
    MAX_PROBES,
    NOWHERE,
    OTHER_SIDE,
    SIDE,
    UNKNOWN_MOVE,
    Frame,
    Gait,
    Probe,
)
from fml.models.objects.lessons import Rows
from fml.models.objects.schema import WORLD, Question, Schema, mask_of
from fml.models.table import Integers, Sensor, Table
from fml_engine.contract.observation import CATEGORIES

AROUND = [Probe.NEIGHBOURS | way << 8 for way in (FORWARD, BACK, SIDE, OTHER_SIDE)]
AHEAD = AROUND[0]
_WHICH_DIRECTION = Probe.ACTION | 1 << 8  # without the argument, all directions read alike
_DIRECTIONS = 0b011110  # as a mask of actions
_TIMES = (Probe.IDLE, Probe.AGE, Probe.TICK)
_NUMBERS = (*_TIMES, Probe.RUN, Probe.STOCK, Probe.BORN_SO_FAR)
_WAYS = (Probe.HEADING, Probe.FACING, Probe.MOVED, Probe.LAST_MOVE, Probe.TOWARD)
_IN_THE_WAY = (Probe.NEIGHBOURS, Probe.BEYOND, Probe.BEYOND_ROW)
_MAX_TARGETS = 10
_MAX_CLOCKS = 6

Groups = list[list[int]]


def probe_groups(schema: Schema, question: Question) -> Groups:
    """Return the probes that a question always gets, then groups that it gets if they pay."""
    stocks = [Probe.STOCK | stock << 8 for stock in range(1 + len(schema.resources))]
    role = schema.types[question.types[0]].role if question.types else None
    times: Groups = [[Probe.AGE], [Probe.TICK], [Probe.IDLE]]
    if question.stage == "push":
        optional: Groups = [[Probe.BEYOND_ROW], [Probe.TYPE], [Probe.IDLE], stocks]
        return [[Probe.FACING, Probe.BEYOND], [AHEAD], *optional]
    if question.stage == "move" and role == "avatar":
        always: list[int] = [Probe.ACTION, Probe.FACING, AHEAD]
        optional = [[Probe.TYPE], stocks, [Probe.HERE], [_WHICH_DIRECTION], [Probe.HEADING]]
        return [always, *optional, *times, [Probe.LAST_MOVE, Probe.RUN], AROUND]
    if question.stage == "move" and role == "pushable":
        return [[], [AHEAD], [Probe.TYPE], [Probe.AVATAR_TYPE]]
    if question.stage == "move":
        return _mover_groups(schema, question)
    if question.stage == "turn":
        always = [Probe.MOVED, Probe.ACTION, Probe.FACING] if role == "avatar" else [Probe.MOVED]
        return [always, [Probe.TOUCHING], [AHEAD], [Probe.TYPE], [Probe.HEADING], *times]
    if question.stage == "birth":
        rule = schema.births[question.subject]
        if rule.parent == WORLD:
            return [[Probe.TICK], [Probe.BORN_SO_FAR | rule.child << 8], [Probe.PRESENT]]
        always = [Probe.ACTION] * (schema.types[rule.parent].role == "avatar")
        optional = [[Probe.TOUCHING], [Probe.PRESENT | rule.child << 8], [Probe.MOVED], stocks]
        return [always, *optional, [Probe.BUMPED], [Probe.FACING], *times]
    if question.stage == "fate":
        optional = [[Probe.BUMPED], [Probe.TYPE], [Probe.AVATAR_TYPE], stocks, [Probe.MOVED]]
        return [[Probe.TOUCHING], *optional, [Probe.REACHED], *times, [Probe.HEADING]]
    optional = [[stocks[question.subject]], [Probe.BUMPED], [Probe.BORN], [Probe.ACTION], stocks]
    if question.subject == HEALTH:
        return [[Probe.TOUCHING], [Probe.GONE], *optional, [Probe.TICK], [Probe.TYPE]]
    return [[Probe.GONE], [Probe.TOUCHING], *optional, [Probe.TICK], [Probe.TYPE]]


def _mover_groups(schema: Schema, question: Question) -> Groups:
    first = schema.types[question.types[0]]
    groups: Groups = [[], [Probe.AGE], [Probe.IDLE], [Probe.TYPE], [AHEAD], AROUND]
    groups += [[Probe.LAST_MOVE], [Probe.RUN], [Probe.HERE], [Probe.HEADING], [Probe.TICK]]
    if first.category == "npc" and first.frame == Frame.ABSOLUTE:
        others = [
            t for t, kind in enumerate(schema.types) if kind.role not in ("scenery", "avatar")
        ]
        groups += [[Probe.TOWARD | target << 8] for target in [ANY_AVATAR, *others[:_MAX_TARGETS]]]
    return groups


def probes_of(groups: Groups) -> list[int]:
    return list(dict.fromkeys(probe for group in groups for probe in group))[:MAX_PROBES]


def _free_move_groups(schema: Schema, question: Question) -> Groups:
    """Without what is in the way: survivors never enter what kills, as if it were a wall."""
    blind = [
        [probe for probe in group if probe & 255 not in (*_IN_THE_WAY, Probe.HERE)]
        for group in probe_groups(schema, question)
    ]
    return [blind[0], *filter(None, blind[1:])]


def free_move_probes(schema: Schema, question: Question) -> list[int]:
    return probes_of([[Probe.TYPE], *_free_move_groups(schema, question)])[
        : MAX_PROBES - len(AROUND)
    ]


def free_move_table(schema: Schema, question: Question, rows: Rows) -> Table:
    known = rows.labels != UNKNOWN_MOVE
    readings = {probe: values[known] for probe, values in rows.readings.items()}
    rows = replace(rows, labels=rows.labels[known], readings=readings)
    return build_table(schema, question, rows, _free_move_groups(schema, question))


def build_table(schema: Schema, question: Question, rows: Rows, groups: Groups) -> Table:
    """Expand the readings into sensors, general ones first, leaving out those that never vary."""
    entered = _types_entered(schema, question, rows)
    sensors: list[Sensor] = []
    values = []
    columns: dict[int, list[int]] = {}
    for probe in probes_of(groups):
        columns[probe] = []
        for sensor in _sensors_of(schema, probe, rows, entered) if probe in rows.readings else ():
            column = sensor.values(rows.readings[probe])
            if column.min() != column.max():
                columns[probe].append(len(sensors))
                sensors.append(sensor)
                values.append(column)
    inputs = np.array(values, np.float32).reshape(len(sensors), len(rows.labels)).T
    always, *optional = ([c for probe in group for c in columns.get(probe, ())] for group in groups)
    return Table(sensors, inputs, rows.labels, [always, *filter(None, optional)], rows.thinning)


def _sensors_of(schema: Schema, code: int, rows: Rows, entered: int) -> list[Sensor]:
    probe, argument, readings = code & 255, code >> 8, rows.readings[code]
    if probe in _NUMBERS:
        clocks = _clocks(probe, rows, readings) if probe in _TIMES else []
        return [Sensor(int(code), 0, *clock) for clock in clocks] + [Sensor(int(code))]
    seen = int(np.bitwise_or.reduce(readings))
    masks = [1 << index for index in range(seen.bit_length()) if seen >> index & 1]
    if probe == Probe.ACTION:
        masks = [mask for mask in masks if bool(mask & _DIRECTIONS) == bool(argument)]
        masks = masks if argument else [_DIRECTIONS, *masks]
    elif probe == Probe.PRESENT and argument:
        masks = [1 << argument]
    elif probe in _WAYS:
        masks.sort(key=lambda mask: mask != NOWHERE)
    else:
        kinds = list(enumerate(schema.types))
        sets = [mask_of(schema.having("pushable"))]
        sets += [mask_of([t for t, kind in kinds if kind.category == name]) for name in CATEGORIES]
        general = [mask for mask in sets if (mask & seen).bit_count() > 1 or mask == sets[1]]
        untrodden = [(2 * EDGE - 1) & ~entered] if probe in _IN_THE_WAY else []
        masks = [mask for mask in (*untrodden, *general, *masks) if mask]
    return [Sensor(int(code), mask) for mask in masks]


def _types_entered(schema: Schema, question: Question, rows: Rows) -> int:
    """Return the types that the question's objects, or what they pushed, were seen to move onto."""
    if question.stage not in ("move", "push"):
        return 0
    forward = np.array([it.forward if it.gait == Gait.STEP else 1 for it in schema.moves])
    side = np.array([it.side for it in schema.moves])
    forward, side = forward[rows.labels], side[rows.labels]

    def met(probe: int, went: np.ndarray) -> int:
        return (
            int(np.bitwise_or.reduce(rows.readings[probe][went])) if probe in rows.readings else 0
        )

    if question.stage == "push":
        floors = met(AHEAD, forward > 0) & ~mask_of(schema.having("pushable"))
        return floors | met(Probe.BEYOND, forward > 0)
    ways = forward > 0, forward < 0, side > 0, side < 0
    return int(np.bitwise_or.reduce(list(map(met, AROUND, ways))))


def _clocks(probe: int, rows: Rows, times: Integers) -> list[tuple[int, int]]:
    """Look for a period in each label's times and in all changes together, type by type."""
    events = [rows.labels != 0] + [
        rows.labels == label for label in list(rows.thinning)[:8] if label
    ]
    if Probe.LAST_MOVE in rows.readings and probe == Probe.AGE:
        events.append(_changes_course(rows))
    types = rows.readings.get(Probe.TYPE, np.zeros_like(times))
    found = [
        find_clock(times[happened & own], times[own])
        for own in (types == kind for kind in np.unique(types))
        for happened in events
    ]
    return list(dict.fromkeys(filter(None, found)))[:_MAX_CLOCKS]


def _changes_course(rows: Rows) -> np.ndarray:
    """Mark the moves that differ from the one that usually follows the same last move."""
    last, changed = rows.readings[Probe.LAST_MOVE], np.zeros(len(rows.labels), bool)
    for way in (FORWARD, BACK, SIDE, OTHER_SIDE):
        moved = (last == way) & (rows.labels > 0)
        if moved.any():
            changed |= moved & (rows.labels != np.bincount(rows.labels[moved]).argmax())
    return changed
