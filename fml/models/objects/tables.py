"""Add the tests to a target's raw features, which gives the `Table` that a learner gets.

A number is tested against a threshold and, if it is a time, by its phase in each clock that fits.
A mask is tested for each member seen, and for useful sets: the avatars, a category, the obstacles.
A test costs the bits of its raw feature, and those to say which test it is.
"""

import math
from collections.abc import Iterator

import numpy as np

from fml.models.core.table import Feature, Table
from fml.models.objects import grammar
from fml.models.objects.clocks import find_clocks
from fml.models.objects.compiled.codes import EDGE, NEVER, NOWHERE, Attribute, Change, Stage
from fml.models.objects.compiled.fitting.tables import expand
from fml.models.objects.determinism import is_usually_deterministic
from fml.models.objects.grammar import Raw
from fml.models.objects.masks import intersection_of, mask_of, members_of, single_bits, union_of
from fml.models.objects.replay import TargetData
from fml.models.objects.schema import ARROW_ACTIONS, Schema, Target
from fml_engine.contract.observation import CATEGORIES

_LONG_PERIOD, _LONG_PERIOD_BITS = 48, 6.0  # ticks; a long one may owe its fit to a level's layout
_ONE_DIRECTION_BITS = 4.0  # of an action; rules seldom favour one
_OWN_CHILD_BITS = 7.0  # are saved by a birth that asks whether its child is on the board
_ODD_LIMIT_BITS = 16.0  # of a time limit that is neither round nor seen twice
_ROUND_TICKS = 50
_MOST_CAUSES, _NEARLY_ALWAYS = 4, 0.95
_ALL_TYPES = 2 * EDGE - 1

_Tests = Iterator[tuple[int, float]]  # masks, with their bits


def build_table(schema: Schema, target: Target, rows: TargetData) -> Table:
    """Return the table of some rows. Cheap features come first, and constant ones are left out."""
    costs, found = rows.costs, list[tuple[float, Feature]]()
    lows, highs = rows.values.min(axis=1).tolist(), rows.values.max(axis=1).tolist()
    ever = np.bitwise_or.reduce(rows.values, axis=1).tolist()
    always = np.bitwise_and.reduce(rows.values, axis=1).tolist()
    sets = _useful_sets(schema)
    for code, place in rows.raws.items():
        raw = Raw.of(code)
        if lows[place] == highs[place]:
            continue
        if raw.is_number:
            tests = _number_tests(schema, target, rows, code, lows[place], highs[place])
            found += [(costs[code] + bits, feature) for feature, bits in tests]
        else:
            masks = _mask_tests(schema, target, rows, raw, ever[place] & ~always[place], sets)
            found += [
                (costs[code] + bits, Feature(code, mask))
                for mask, bits in masks
                if mask & ever[place] and not mask & always[place]
            ]
    found.sort(key=lambda item: item[0])
    features = [feature for _, feature in found]
    recipes = [(rows.raws[it.raw], it.bits, it.modulus, it.phase) for it in features]
    values = np.empty((len(features), len(rows.labels)), np.float32)
    expand(rows.values, np.array(recipes, np.int64).reshape(-1, 4), values)
    penalties, weights = (
        [max(bits, 1.0) + 1e-3 * bits for bits, _ in found],
        np.ones(len(rows.labels)),
    )
    certain = target.stage == Stage.FATE or is_usually_deterministic(schema, target)
    return Table(
        features, penalties, values.T, rows.labels, weights, [], rows.cases, seldom_random=certain
    )


def _number_tests(
    schema: Schema, target: Target, rows: TargetData, code: int, low: int, high: int
) -> Iterator[tuple[Feature, float]]:
    attribute, values = Raw.of(code).attribute, rows[code]
    if high == NEVER:
        high = int(values[values < NEVER].max())
        if attribute >= Attribute.SINCE_BORN:
            yield Feature(code, NEVER), 0.0
    bits = math.log2(1 + high - low) * (0.5 if attribute in grammar.RESOURCES else 0.8)
    if code == grammar.TICK and target.stage == Stage.ENDING:
        # Some episode is always the longest, so its last tick is no evidence of a time limit.
        is_limit = high % _ROUND_TICKS == 0 or np.count_nonzero(rows.labels[values == high]) > 1
        bits = 1.0 if is_limit else bits + _ODD_LIMIT_BITS
    yield Feature(code), bits
    if code in (grammar.AGE, grammar.TICK) and not schema.unstaged:
        for period, phase in find_clocks(values, rows.labels, rows.types):
            bits = (1.5 if phase <= 1 else 2.5) * math.log2(period)
            yield (
                Feature(code, 0, period, phase),
                bits + _LONG_PERIOD_BITS * min(1, period / _LONG_PERIOD),
            )


def _useful_sets(schema: Schema) -> list[int]:
    categories = [info.category for info in schema.types]
    sets = [mask_of(t for t, it in enumerate(categories) if it == name) for name in CATEGORIES[1:]]
    return list(dict.fromkeys([mask_of(schema.having("pushable")), *sets, *schema.type_sets]))


def _mask_tests(
    schema: Schema, target: Target, rows: TargetData, raw: Raw, varying: int, sets: list[int]
) -> _Tests:
    bits = math.log2(max(1, varying.bit_count()))
    if raw.holds_types:
        yield from _type_tests(schema, target, rows, raw, varying, sets)
    elif raw.attribute == Attribute.ACTION:
        yield ARROW_ACTIONS, 0.0
        for mask in single_bits(varying):
            yield mask, _ONE_DIRECTION_BITS if mask & ARROW_ACTIONS else 1.0
    elif raw.attribute == Attribute.EMPTIED_SETS:
        for place in members_of(varying):
            yield 1 << place, bits + (schema.type_sets[place - 1].bit_count() if place else 4)
    else:
        for mask in single_bits(varying):
            yield mask, 0.5 if raw.holds_directions and mask == NOWHERE else bits
        if raw.holds_directions:
            yield from ((mask, bits) for mask in (0b0011, 0b1100))  # along an axis


def _type_tests(
    schema: Schema, target: Target, rows: TargetData, raw: Raw, varying: int, sets: list[int]
) -> _Tests:
    bits, avatars = math.log2(max(2, varying.bit_count())), mask_of(schema.having("avatar"))
    child = schema.births[target.subject].child if target.stage == Stage.BIRTH else None
    for member in members_of(varying):
        is_child = member == child and raw.attribute == Attribute.PRESENT
        yield 1 << member, bits - _OWN_CHILD_BITS * is_child
    if avatars & varying and raw.attribute != Attribute.EMPTIED:
        yield avatars, bits - 1
    for mask in (
        _families(schema)
        if raw.attribute < Attribute.PRESENT and raw != Raw(Attribute.TYPE)
        else ()
    ):
        yield mask, bits - 0.5
    for mask in sets:
        if (mask & varying).bit_count() > 1:
            yield mask, bits + 1
    if raw.code in (grammar.MET, grammar.TOUCHING):
        yield from ((mask, bits + mask.bit_count() - 1) for mask in _causes(rows, raw, varying))
    if raw.attribute == Attribute.FATE:
        yield from ((EDGE, 0.0), (_ALL_TYPES, bits + 0.5))
    elif raw.code == grammar.TOUCHING and target.stage == Stage.COLLISION:
        yield _obstacles(schema, target, rows), -1.0
    elif raw.sees_obstacles:
        solid = [schema.types[index].solid for index in schema.actor_types(target)]
        yield intersection_of(solid), bits + 0.5


def _families(schema: Schema) -> list[int]:
    """Return the sets of movers of one category that are linked by changes of type."""
    families, movers = list[int](), schema.having("mover")
    for index in movers:
        info = schema.types[index]
        kin = mask_of(it for it in movers if schema.types[it].category == info.category)
        family = 1 << index | info.successors & kin
        family |= union_of([it for it in families if it & family])
        families = [*(it for it in families if not it & family), family]
    return [it for it in families if it.bit_count() > 1]


def _causes(rows: TargetData, raw: Raw, varying: int) -> Iterator[int]:
    """Yield, for each common effect, the types whose contact nearly always comes with it."""
    members = members_of(varying)
    touches = rows[raw.code][:, None] >> np.array(members) & 1
    for label in np.argsort(-np.bincount(rows.labels)[1:], kind="stable")[:_MOST_CAUSES] + 1:
        shares = touches[rows.labels == label].sum(axis=0) / touches.sum(axis=0)
        if np.count_nonzero(shares > _NEARLY_ALWAYS) > 1:
            yield mask_of(np.compress(shares > _NEARLY_ALWAYS, members).tolist())


def _obstacles(schema: Schema, target: Target, rows: TargetData) -> int:
    """Return the types that nothing was seen to get through.

    One that was never touched is among them, unless it is a floor that the avatar walks on.
    """
    stops = [it.change in (Change.STOP, Change.APPROACH) for it in target.effects]
    touched, stopped = rows[grammar.TOUCHING], rows.likelihoods[:, stops].any(axis=1)
    walked = union_of([~schema.types[index].solid for index in schema.having("avatar")])
    floors = walked & mask_of(schema.having("scenery", "still")) & ~union_of(touched)
    return _ALL_TYPES & ~union_of(touched[~stopped]) & ~floors
