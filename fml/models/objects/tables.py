"""Expand a target's raw features into the `Table` that a learner gets.

A number becomes itself and, if it is a time, its phase in each clock that fits. A mask becomes a
binary feature for each member seen, and for useful sets: the pushables, a category, the obstacles.
"""

import math
from collections import Counter
from collections.abc import Sequence

import numpy as np

from fml.models.core.table import Feature, Integers, Table
from fml.models.objects import feature_groups
from fml.models.objects.clocks import LONGEST_SHORT_PERIOD, Clock, find_clock
from fml.models.objects.compiled.codes import EDGE, NOWHERE, MoveKind, argument_of, base_of
from fml.models.objects.compiled.codes import RawFeature as Raw
from fml.models.objects.feature_groups import AHEAD, AROUND, TIMES, Groups, raw_features_of
from fml.models.objects.masks import TYPE_BITS, mask_of, single_bits, union_of
from fml.models.objects.replay import TargetData
from fml.models.objects.schema import ARROW_ACTIONS, Move, Schema, Target
from fml_engine.contract.observation import CATEGORIES

_MAX_CLOCKS = 4
_LONGEST_COOLDOWN = 12  # ticks
_LAYOUT_PENALTY = 24.0  # bits
_WIN_WEIGHT = 4
_RARELY = 0.1  # of the usual rate


def build_table(
    schema: Schema,
    target: Target,
    rows: TargetData,
    groups: Groups,
    shared_clocks: Sequence[Clock] = (),
    wins: Sequence[int] = (),
    passable: int = 0,
) -> Table | None:
    """Return a target's table, or None if it has no rows.

    General features come first, and constant ones are left out.

    Args:
        shared_clocks: clocks of the tick that other targets follow.
        wins: the frames of wins. A fate in one gets more weight, or it might be pruned as rare.
        passable: a mask of types that are no obstacles, besides those that the rows show entered.
    """
    rows = rows.observed(target)
    if not len(rows.labels):
        return None
    entered = passable | types_entered(schema, target, rows)
    features: list[Feature] = []
    values, penalties = [], []
    columns: dict[int, list[int]] = {}
    for raw in raw_features_of(groups):
        columns[raw] = []
        for feature in _features_of(schema, raw, rows, entered, shared_clocks):
            column = feature.values(rows.raw_values[raw])
            if column.min() != column.max():
                columns[raw].append(len(features))
                features.append(feature)
                values.append(column)
                penalties.append(_mdl_penalty(feature, int(column.max()) - int(column.min())))

    chosen = [[column for raw in groups[0] for column in columns[raw]]]
    for group in groups[1:]:
        together = [column for raw in group for column in columns[raw]]
        # A time and each of its clocks is a group, so that a real one does not bring in the rest.
        chosen += [[column] for column in together] if group[0] in TIMES else [together]
    inputs = np.array(values, np.float32).reshape(len(features), len(rows.labels)).T
    optional = [group for group in chosen[1:] if group]
    weights = np.ones(len(rows.labels))
    if target.stage == "fate":
        weights[np.isin(rows.frames, wins) & (rows.labels != 0)] = _WIN_WEIGHT
    groups = [chosen[0], *optional]
    return Table(features, penalties, inputs, rows.labels, weights, groups, rows.subsample_weights)


def _mdl_penalty(feature: Feature, spread: int) -> float:
    """Return the bits that it takes to state a test on a feature whose values span `spread`.

    A place or a long period costs more, as it may owe its fit to the training levels' layout.
    """
    bits = math.log2(feature.modulus or spread)
    if feature.modulus > LONGEST_SHORT_PERIOD or base_of(feature.raw) == Raw.POSITION:
        return bits + _LAYOUT_PENALTY
    return bits


def find_shared_clocks(target_data: Sequence[TargetData]) -> list[Clock]:
    """Return the clocks of the tick that all changes of some target keep to, commonest first."""
    timed = [rows for rows in target_data if Raw.TICK in rows.raw_values]
    votes = Counter(find_clock(rows.raw_values[Raw.TICK], rows.labels != 0) for rows in timed)
    return [clock for clock, _ in votes.most_common() if clock][:_MAX_CLOCKS]


def _features_of(
    schema: Schema, raw: int, rows: TargetData, entered: int, shared_clocks: Sequence[Clock]
) -> list[Feature]:
    """Return the features of one raw feature. `entered` are the types that are no obstacles."""
    base, argument, values = base_of(raw), argument_of(raw), rows.raw_values[raw]
    if base in feature_groups.NUMERIC:
        clocks = _clocks(base, rows, values) if base in TIMES and not schema.unstaged else []
        clocks += [clock for clock in shared_clocks if base == Raw.TICK and clock not in clocks]
        return [Feature(int(raw), 0, *clock) for clock in clocks] + [Feature(int(raw))]
    seen = union_of(values)
    masks = single_bits(seen)
    if base == Raw.ACTION:
        masks = [mask for mask in masks if bool(mask & ARROW_ACTIONS) == bool(argument)]
        masks = masks if argument else [ARROW_ACTIONS, *masks]
    elif raw == feature_groups.SHOTS_PRESENT:
        masks = [1 << t for t, info in enumerate(schema.types) if info.category == "from_avatar"]
    elif base == Raw.PRESENT and argument:
        masks = [1 << argument - 1]
    elif base in feature_groups.DIRECTIONAL:
        masks.sort(key=lambda mask: mask != NOWHERE)
    else:
        categories = [info.category for info in schema.types]
        sets = [mask_of(schema.having("pushable"))]
        sets += [mask_of(t for t, it in enumerate(categories) if it == name) for name in CATEGORIES]
        avatars = sets[1]
        general = [mask for mask in sets if (mask & seen).bit_count() > 1 or mask == avatars]
        obstacles = [(2 * EDGE - 1) & ~entered] if base in feature_groups.IN_THE_WAY else []
        masks = [mask for mask in (*obstacles, *general, *masks) if mask]
    return [Feature(int(raw), mask) for mask in masks]


def moves_by_direction(moves: list[Move]) -> list[np.ndarray]:
    """Return, for each direction of `AROUND`, [moves]: which set out in that direction."""
    forward = np.array([move.forward if move.kind == MoveKind.STEP else 1 for move in moves])
    side = np.array([move.side for move in moves])
    return [forward > 0, forward < 0, side > 0, side < 0]


def types_entered(schema: Schema, target: Target, rows: TargetData) -> int:
    """Return the types that a target's objects, or what they pushed, were seen to move onto."""
    if target.stage not in ("move", "push"):
        return 0
    went = [goes[rows.labels] for goes in moves_by_direction(schema.moves)]

    def entered_types(raw_features: list[int], went_there: list[np.ndarray]) -> int:
        """Leave out a type that was very rarely entered: that obstacle may just have left."""
        faced, entered = np.zeros(len(TYPE_BITS)), np.zeros(len(TYPE_BITS))
        for raw, moved in zip(raw_features, went_there, strict=True):
            if raw in rows.raw_values:
                masks, inverse = np.unique(rows.raw_values[raw], return_inverse=True)
                types = masks[:, None] >> TYPE_BITS & 1
                faced += np.bincount(inverse) @ types
                entered += np.bincount(inverse, moved) @ types
        usual = np.mean(went_there)
        return mask_of(np.flatnonzero(entered > _RARELY * usual * faced).tolist())

    if target.stage == "push":
        floors = entered_types([AHEAD], went[:1]) & ~mask_of(schema.having("pushable"))
        return floors | entered_types([Raw.BEYOND], went[:1])
    return entered_types(AROUND, went)


def _clocks(base: int, rows: TargetData, times: Integers) -> list[Clock]:
    """Return the clocks of a time that fit all changes together, or one label, type by type."""
    labels = [label for label in list(rows.subsample_weights)[:8] if label]
    events = [rows.labels != 0, *(rows.labels == label for label in labels)]
    types = rows.raw_values.get(Raw.TYPE, np.zeros_like(times))
    fitting = []
    for of_type in (types == type_bit for type_bit in np.unique(types)):
        if base == Raw.AGE and Raw.LAST_MOVE in rows.raw_values:
            fitting.append(_direction_clock(rows.where(of_type & (rows.labels > 0))))
        fitting += [find_clock(times[of_type], happened[of_type]) for happened in events]
    clocks = list(dict.fromkeys(filter(None, fitting)))[:_MAX_CLOCKS]
    # What comes every 60 ticks may come at one of the moves that are made every 6.
    divisors = [
        (divisor, phase % divisor)
        for period, phase in clocks[:1]
        for divisor in range(2, _LONGEST_COOLDOWN + 1)
        if period > LONGEST_SHORT_PERIOD and period % divisor == 0
    ]
    return list(dict.fromkeys(clocks + divisors))


def _direction_clock(moves: TargetData) -> Clock | None:
    """Return the clock of the ages at which a walker that was not held up takes a new direction."""
    if not len(moves.labels):
        return None
    pause = int(np.bincount(moves.raw_values[Raw.IDLE]).argmax())
    last = moves.raw_values[Raw.LAST_MOVE]
    moves = moves.where((moves.raw_values[Raw.IDLE] == pause) & (last != NOWHERE))
    last, changed = moves.raw_values[Raw.LAST_MOVE], np.zeros(len(moves.labels), bool)
    for direction in np.unique(last):
        labels = moves.labels[last == direction]
        changed[last == direction] = labels != np.bincount(labels).argmax()
    # A direction that is drawn during a pause shows at the next move.
    return find_clock(moves.raw_values[Raw.AGE], changed, widest=pause + 1)
