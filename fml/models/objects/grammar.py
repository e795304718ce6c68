"""The grammar of features, and what each costs to state.

A raw feature is an *attribute* of the sprites that a *selector* finds, such as the type of what is
ahead, or the direction of the nearest coin. `tables` adds the *test*. Every target is offered every
combination that is known by its stage. The costs, in bits, are the prior: what is local is cheap,
and what concerns the whole board, or a place in one level, is costly.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

from fml.models.objects.compiled import codes
from fml.models.objects.compiled.codes import (
    ANYTHING,
    AVATARS,
    BACK,
    FORWARD,
    OTHER_SIDE,
    SIDE,
    Stage,
)
from fml.models.objects.compiled.codes import Attribute as A
from fml.models.objects.compiled.codes import Selector as S
from fml.models.objects.memory import earlier_action, follows_update
from fml.models.objects.schema import Schema, Target


class Raw(NamedTuple):
    """A raw feature. `among` is the selector's filter; for the game, a type or a resource."""

    attribute: int
    selector: int = S.SELF
    direction: int = 0
    among: int = ANYTHING

    @property
    def code(self) -> int:
        """The integer that trees and kernels know it by."""
        placed = self.selector << codes.SELECTOR_SHIFT | self.direction << codes.DIRECTION_SHIFT
        return int(self.attribute | placed | self.among << codes.FILTER_SHIFT)

    @classmethod
    def of(cls, code: int) -> "Raw":
        selector, direction = code >> codes.SELECTOR_SHIFT & 15, code >> codes.DIRECTION_SHIFT & 31
        return cls(code & 63, selector, direction, code >> codes.FILTER_SHIFT)

    @property
    def is_number(self) -> bool:
        return self.attribute >= A.AGE

    @property
    def holds_types(self) -> bool:
        return self.attribute <= A.STOPPED

    @property
    def holds_directions(self) -> bool:
        return A.HEADING <= self.attribute <= A.LAST_MOVE

    @property
    def sees_obstacles(self) -> bool:
        """Whether it could tell, before a move, that the move will be stopped."""
        return S.OFFSET <= self.selector <= S.LINE or self.attribute in (A.BLOCKED, *_PLACES)


TYPE, MET, TOUCHING, FATE, AGE = (Raw(it).code for it in (A.TYPE, A.MET, A.TOUCHING, A.FATE, A.AGE))
TICK, ACTION = Raw(A.TICK, S.GAME).code, Raw(A.ACTION, S.GAME).code
WAS_AHEAD = Raw(A.MET, direction=FORWARD)
"""What began the tick where the avatar tried to go. Many worlds move the avatar first."""
DIRECTIONS = FORWARD, BACK, SIDE, OTHER_SIDE
RESOURCES = A.RESOURCE, A.RESOURCE_CHANGE
"""The attributes whose filter is a resource."""
NARROW = 10.0  # bits; costlier raw features are recorded only for a target that may need them

_PLACES = A.X, A.Y, A.COLUMN, A.ROW
_COUNTERS = A.CONTACTS_0, A.CONTACTS_1, A.CONTACTS_2
_VELOCITY = A.SPEED, A.VELOCITY_X, A.VELOCITY_Y
_GAIT = A.IDLE, A.RUN, A.LAST_MOVE
_OFFSET = A.DIRECTION, A.DISTANCE, A.OFFSET_X, A.OFFSET_Y
_CONTACT = A.MET, A.TOUCHING, A.STOPPED_BY
_OWN = (A.TYPE, *_CONTACT, A.FATE, A.HEADING, A.COMPASS, A.MOVE, A.BLOCKED, A.LAST_MOVE, A.AGE)
_OWN_NUMBERS = A.IDLE, A.RUN, A.SINCE_CONTACT, A.CHILDREN, *_COUNTERS, *_VELOCITY, A.COLUMN, A.ROW
_OF_THE_BOARD = A.PRESENT, A.GONE, A.BORN, A.EMPTIED, A.APPEARED, A.STOPPED, A.EMPTIED_SETS

# For each selector: its bits, the attributes that it has, and those that it has for a given type.
_SELECTORS: dict[S, tuple[float, tuple[A, ...], tuple[A, ...]]] = {
    S.SELF: (0, (*_OWN, *_OWN_NUMBERS), ()),
    S.HITTER: (3, (A.TYPE, A.MOVE, A.HEADING, A.FATE, A.SPEED, A.DIRECTION), ()),
    S.HERE: (2, (A.TYPE, A.HEADING, A.MOVE), (A.COUNT, A.AGES, A.MOVE, A.DIRECTION)),
    S.OFFSET: (2, (A.TYPE, A.HEADING, A.MOVE), ()),
    S.AVATAR: (
        3,
        (A.TYPE, *_CONTACT, A.MOVE, A.HEADING, A.AGE, A.PATH, A.SPEED, *_OFFSET),
        (),
    ),
    S.ADJACENT: (3.5, (A.TYPE,), (A.AGES, A.COUNT, A.FATE)),
    S.BEYOND: (4, (A.TYPE,), ()),
    S.PARENT: (5, (A.TYPE, A.HEADING, A.MOVE, A.DIRECTION, A.DISTANCE), ()),
    S.ALL: (4, (), (A.COUNT, A.MET)),
    S.GAME: (
        5,
        (A.ACTION, A.TICK, *_OF_THE_BOARD),
        (A.BORN_SO_FAR, A.SINCE_BORN, A.SINCE_GONE, A.SINCE_MET),
    ),
    S.NEAREST: (6, (), (A.DIRECTION, A.DISTANCE, A.AGE, A.PATH)),
    S.LINE: (8, (A.TYPE,), ()),
}
_ATTRIBUTE_BITS = {
    A.FATE: -1.0,
    **dict.fromkeys((A.MET, A.ACTION, A.EMPTIED, A.EMPTIED_SETS), 0.0),
    **dict.fromkeys((A.TOUCHING, A.APPEARED), 0.5),
    **dict.fromkeys((A.TYPE, A.STOPPED_BY, A.GONE, A.BORN, A.STOPPED, A.RESOURCE), 1.0),
    **dict.fromkeys((A.MOVE, A.HEADING, A.AGE, A.AGES, A.TICK, A.COUNT, A.DIRECTION), 2.0),
    **dict.fromkeys((A.IDLE, A.PRESENT, A.BORN_SO_FAR, A.DISTANCE, A.PATH), 3.0),
    **dict.fromkeys((A.COMPASS, A.LAST_MOVE, A.CHILDREN, A.BLOCKED, *_VELOCITY), 4.0),
    **dict.fromkeys((A.SINCE_BORN, A.SINCE_GONE, A.SINCE_MET, A.OFFSET_X, A.OFFSET_Y), 4.0),
    **dict.fromkeys((A.RUN, *_COUNTERS), 6.0),
    **dict.fromkeys((A.SINCE_CONTACT,), 8.0),
    **dict.fromkeys(_PLACES, 22.0),
}
_FIRST_KNOWN = {  # the stage from which on an attribute of other sprites, or its own, is known
    **dict.fromkeys((A.MOVE,), Stage.EDGE),
    **dict.fromkeys((A.MET,), Stage.CARRY),
    **dict.fromkeys((A.TOUCHING, A.STOPPED), Stage.COLLISION),
    A.STOPPED_BY: Stage.TURN,
    **dict.fromkeys((A.BORN, A.APPEARED), Stage.BIRTH),
    **dict.fromkeys((A.FATE, A.GONE, A.EMPTIED, A.EMPTIED_SETS), Stage.HEADING),
}
# For a removed sprite these are guessed, and for any other observed: they would give its fate away,
# also to the stages after that.
_UNSEEN_IF_REMOVED = Raw(A.STOPPED_BY), Raw(A.STOPPED, S.GAME)
_ASIDE_BITS = 2.0  # of any direction but forward
_RESOURCE_BITS = 2.0
_WAS_AHEAD_BITS = 4.0
_EARLIER_ACTION_BITS = 5.0
_UNNAMED_BITS = 4.0  # of an attribute of whatever is in some place
_OF_NO_SPRITE_BITS = 5.0  # a target of the game pays these for the avatar, and saves them itself
_MOST_TYPES = 20  # that a selector may name


def candidates(schema: Schema, target: Target, wide: bool = True) -> dict[int, float]:
    """Return the bits of each raw feature that a target may read. Like selections adjoin."""
    if target.stage == Stage.RESOURCE and (own := earlier_action(schema, target.subject)):
        itself = Raw(A.RESOURCE, S.GAME, among=target.subject)
        source = itself._replace(among=target.subject + 1).code if own.ticks > 1 else ACTION
        return dict.fromkeys(sorted((itself.code, source)), 0.0)
    if schema.unstaged and target.stage < Stage.SCORE:
        costs = dict.fromkeys(_published(schema, target), 1.0)
    else:
        costs = dict(_combinations(schema, target))
        cheap = {raw for raw, bits in costs.items() if bits <= NARROW or raw.attribute in _PLACES}
        costs = {raw: bits for raw, bits in costs.items() if wide or raw in cheap}
    for name in schema.custom_sensors:
        costs[Raw(A.RESOURCE, S.GAME, among=1 + schema.resources.index(name))] = 1.0
    for resource, it in enumerate(schema.history, 1 + len(schema.shown_resources)):
        if it.ticks > follows_update(schema, target):
            costs[Raw(A.RESOURCE, S.GAME, among=resource)] = _EARLIER_ACTION_BITS
    ranked = sorted(costs.items(), key=lambda item: item[1])[: codes.MAX_RAW_FEATURES]
    return dict(sorted((raw.code, bits) for raw, bits in ranked))


def is_well_formed(raw: Raw) -> bool:
    """Tell whether a selector has an attribute, in the grammar or among the published inputs."""
    if raw.selector not in _SELECTORS or raw.direction not in (0, *DIRECTIONS):
        return False
    _, attributes, typed = _SELECTORS[S(raw.selector)]
    others = {S.SELF: (A.X, A.Y), S.GAME: RESOURCES}.get(S(raw.selector), ())
    return raw.attribute in (*attributes, *typed, *others)


def _combinations(schema: Schema, target: Target) -> Iterator[tuple[Raw, float]]:
    owners = [schema.types[index] for index in schema.actor_types(target)]
    of_avatar = all(info.role == "avatar" for info in owners)
    of_game = schema.is_of_the_game(target)
    absent: set[A] = set() if any(info.inertial for info in schema.types) else set(_VELOCITY)
    absent |= set(_COUNTERS[max((len(info.counted) for info in owners), default=0) :])
    absent |= {A.SINCE_CONTACT} if A.CONTACTS_0 in absent else set()
    absent |= set() if target.stage == Stage.MOVE else {A.PATH}
    filters = _filters(schema, target)
    for selector, (selector_bits, attributes, typed) in _SELECTORS.items():
        if selector == S.AVATAR and of_avatar:
            continue
        bits = selector_bits
        if of_game:
            bits += -min(bits, 3) if selector in (S.GAME, S.ALL) else _OF_NO_SPRITE_BITS
        ways = DIRECTIONS if selector in (S.OFFSET, S.BEYOND, S.LINE) else (0,)
        raws = [
            (Raw(it, selector, way), _ASIDE_BITS * (way > FORWARD))
            for it in attributes
            for way in ways
        ]
        for among, filter_bits in filters.items():
            if among < ANYTHING or selector == S.ALL:
                raws += [(Raw(it, selector, 0, among), filter_bits) for it in typed]
        for raw, extra in raws:
            unnamed = S.HERE <= selector <= S.LINE and raw.among == ANYTHING
            extra += _UNNAMED_BITS * (unnamed and raw.attribute != A.TYPE)
            extra += _UNNAMED_BITS * (raw == Raw(A.AGE, S.AVATAR))  # mostly the tick in disguise
            extra += _UNNAMED_BITS * (raw.attribute in _GAIT and target.stage != Stage.MOVE)
            known = target.stage >= _FIRST_KNOWN.get(A(raw.attribute), Stage.MOVE)
            known |= raw == Raw(A.MOVE, S.AVATAR)
            known &= target.stage < Stage.FATE or raw not in _UNSEEN_IF_REMOVED
            if known and raw.attribute not in absent:
                own_action = raw.attribute == A.ACTION and of_avatar and not of_game
                is_basic = own_action or (raw == Raw(A.FATE) and target.stage == Stage.ENDING)
                yield raw, 0.0 if is_basic else bits + extra + _ATTRIBUTE_BITS[A(raw.attribute)]
    if target.stage >= Stage.COLLISION and (of_avatar or of_game or target.stage == Stage.SCORE):
        yield WAS_AHEAD, _WAS_AHEAD_BITS + _OF_NO_SPRITE_BITS * of_game
    for resource in range(1 + len(schema.shown_resources)):
        is_own = target.stage == Stage.RESOURCE and resource == target.subject
        bits = 0.0 if is_own else _RESOURCE_BITS + math.log2(1 + len(schema.shown_resources))
        yield Raw(A.RESOURCE, S.GAME, among=resource), bits
        if target.stage >= Stage.FATE and not is_own:
            yield Raw(A.RESOURCE_CHANGE, S.GAME, among=resource), bits


def _filters(schema: Schema, target: Target) -> dict[int, float]:
    """Return the bits to name each type, or set, that a selector may ask for."""
    types = [t for t, info in enumerate(schema.types) if info.role != "scenery"]
    if target.stage != Stage.ENDING:
        types = sorted(types, key=lambda t: not schema.types[t].responsive)[:_MOST_TYPES]
    bits = dict.fromkeys(types, math.log2(1 + len(types)))
    if target.stage == Stage.BIRTH:
        bits[schema.births[target.subject].child] = -3.0
    for place, members in enumerate(schema.type_sets):
        bits[AVATARS + 1 + place] = math.log2(1 + len(types)) + members.bit_count()
    return bits


def _published(schema: Schema, target: Target) -> list[Raw]:
    """Return the inputs of Dockhorn, Tippelt and Kruse (2018)."""
    inputs = [Raw(it) for it in (*_PLACES, A.LAST_MOVE, A.IDLE)] + [Raw.of(ACTION)]
    inputs += [Raw(A.TYPE, S.OFFSET, direction) for direction in DIRECTIONS]
    if target.types != schema.having("avatar"):
        inputs += [Raw(A.OFFSET_X, S.AVATAR), Raw(A.OFFSET_Y, S.AVATAR)]
    return inputs
