"""Features and conditions in words. A selector gives the subject, and an attribute the rest."""

import math
import re
from collections.abc import Sequence

from msgspec.structs import astuple, replace

from fml.models.core.bounds import tightest
from fml.models.core.explanation import listed
from fml.models.core.table import Condition, Feature
from fml.models.objects.compiled.codes import (
    ANYTHING,
    AVATARS,
    EDGE,
    NEVER,
    NOWHERE,
    OLDEST,
    Frame,
    Stage,
)
from fml.models.objects.compiled.codes import Attribute as A
from fml.models.objects.compiled.codes import Selector as S
from fml.models.objects.custom_amounts import boundary
from fml.models.objects.grammar import ACTION, RESOURCES, WAS_AHEAD, Raw
from fml.models.objects.masks import members_of
from fml.models.objects.memory import earlier_action, follows_update
from fml.models.objects.schema import ARROW_ACTIONS, EarlierAction, Schema, Target

DIRECTION_WORDS = {
    Frame.ABSOLUTE: ("right", "left", "down", "up"),
    Frame.HEADING: ("forward", "back", "sideways (down/right)", "sideways (up/left)"),
    Frame.ACTION: ("the way pressed", "the opposite way", "sideways", "sideways"),
}
_SIDES = {
    Frame.ABSOLUTE: ("to the right of", "to the left of", "below", "above"),
    Frame.HEADING: ("ahead of", "behind", "beside (down/right)", "beside (up/left)"),
}
_MOST_PHASES = 4  # that are listed one by one

_PLACES = {
    S.HERE: "under {it}",
    S.OFFSET: "{side} {it}",
    S.BEYOND: "two steps {side} {it}",
    S.ADJACENT: "next to {it}",
    S.LINE: "the first thing {side} {it}",
}
_SUBJECTS = {
    S.SELF: "{it}",
    S.AVATAR: "the avatar",
    S.HITTER: "what hits {it}",
    S.PARENT: "{its} parent",
    S.NEAREST: "the nearest {type}",
    S.ALL: "some {type}",
    S.GAME: "",
}
# For each attribute that is a mask: its name, and the words if it has any of some bits, or none.
_MASKS = {
    A.TYPE: ("type", "{who} is {0}", "{who} is not {0}"),
    A.MET: ("contacts", "{who} touches {0}", "{who} does not touch {0}"),
    A.TOUCHING: ("overlaps", "{who} is on {0}", "{who} is not on {0}"),
    A.STOPPED_BY: ("obstacle", "{who} is stopped by {0}", "{who} is not stopped by {0}"),
    A.FATE: ("fate", "{who} becomes {0}", "{who} does not become {0}"),
    A.PRESENT: ("what is on the board", "{0} is on the board", "no {0} is on the board"),
    A.GONE: ("what went", "{0} has just gone", "no {0} has just gone"),
    A.BORN: ("what appeared", "{0} has just appeared", "no {0} has just appeared"),
    A.EMPTIED: ("what ran out", "the last {0} goes", "the last {0} does not go"),
    A.EMPTIED_SETS: ("what ran out", "the last {0} goes", "the last {0} does not go"),
    A.APPEARED: ("what is new", "the first {0} appears", "no first {0} appears"),
    A.STOPPED: ("what was stopped", "{0} has been stopped", "no {0} has been stopped"),
    A.ACTION: ("action", "the action is {0}", "the action is not {0}"),
    A.AGES: ("age", "{who} is of age {0}", "no {type} {place} is of age {0}"),
    A.HEADING: ("facing", "{who} faces {0}", "{who} does not face {0}"),
    A.COMPASS: ("heading", "{who} heads {0}", "{who} does not head {0}"),
    A.MOVE: ("move", "{who} tries to go {0}", "{who} does not try to go {0}"),
    A.BLOCKED: ("blocked ways", "{whose} path {0} is blocked", "{whose} path {0} is free"),
    A.DIRECTION: ("direction", "{who} lies {0}", "{who} does not lie {0}"),
    A.PATH: (
        "shortest path",
        "a shortest path to {who} goes {0}",
        "no shortest path to {who} goes {0}",
    ),
    A.LAST_MOVE: ("last move", "{who} last went {0}", "{who} did not last go {0}"),
}
# Whole phrases for particular tests, by attribute and bits: if they hold, and if not.
_IDIOMS = {
    (A.FATE, EDGE): ("{who} vanishes", "{who} does not vanish"),
    (A.FATE, 2 * EDGE - 1): ("{who} vanishes or changes", "{who} remains"),
    (A.MOVE, NOWHERE): ("{who} does not move", "{who} moves"),
    (A.HEADING, NOWHERE): ("{who} has no heading", "{who} has a heading"),
    (A.COMPASS, NOWHERE): ("{who} has no heading", "{who} has a heading"),
    (A.LAST_MOVE, NOWHERE): ("{who} has never moved", "{who} has moved before"),
    (A.BLOCKED, NOWHERE): ("nothing is in {whose} way", "something is in {whose} way"),
    (A.EMPTIED_SETS, 1): ("no avatar is left", "an avatar is left"),
    (A.ACTION, 1): ("nothing is pressed", "something is pressed"),
    (A.SINCE_BORN, NEVER): ("no {type} has appeared yet", "some {type} has appeared"),
    (A.SINCE_GONE, NEVER): ("no {type} has gone yet", "some {type} has gone"),
    (A.SINCE_MET, NEVER): ("the avatar has never touched {type}", "the avatar has touched {type}"),
}
_NUMBERS = {
    A.AGE: "{whose} age",
    A.IDLE: "the time since {whose} last move",
    A.RUN: "{whose} count of like moves in a row",
    A.SINCE_CONTACT: "the time since {who} touched {counted}",
    A.CHILDREN: "the number of things that {who} has created",
    **dict.fromkeys(
        (A.CONTACTS_0, A.CONTACTS_1, A.CONTACTS_2), "{whose} count of contacts with {counted}"
    ),
    A.SPEED: "{whose} speed",
    A.VELOCITY_X: "{whose} speed to the right",
    A.VELOCITY_Y: "{whose} speed downwards",
    **{A.X: "{whose} x", A.Y: "{whose} y", A.COLUMN: "{whose} column", A.ROW: "{whose} row"},
    A.OFFSET_X: "the distance of {who} to the right",
    A.OFFSET_Y: "the distance of {who} downwards",
    A.DISTANCE: "the distance to {who}",
    A.COUNT: "the number of {counted}",
    A.TICK: "the tick",
    A.RESOURCE: "the {resource} held",
    A.RESOURCE_CHANGE: "the change of {resource}",
    A.BORN_SO_FAR: "the number of {type} so far",
    A.SINCE_BORN: "the time since {type} appeared",
    A.SINCE_GONE: "the time since {type} went",
    A.SINCE_MET: "the time since the avatar touched {type}",
}
_IN_TENTHS = A.SPEED, A.VELOCITY_X, A.VELOCITY_Y, A.OFFSET_X, A.OFFSET_Y, A.DISTANCE


def _members(mask: int, names: Sequence[str]) -> list[str]:
    return [name for index, name in enumerate(names) if mask >> index & 1]


def type_names(schema: Schema, mask: int) -> list[str]:
    """Name the types of a mask. All avatars together are "the avatar"."""
    avatars = schema.members(AVATARS)
    whole = avatars != 0 and mask & avatars == avatars
    names = _members(mask & ~avatars if whole else mask, [info.name for info in schema.types])
    return [*(["the avatar"] if whole else []), *names, *(["the edge"] if mask & EDGE else [])]


def frame_of(schema: Schema, target: Target) -> Frame:
    """Return the frame of a target's directions. What is pushed faces the way that it goes."""
    first = next((schema.types[index] for index in schema.actor_types(target)), None)
    if first and first.role == "pushable" and target.stage > Stage.CARRY:
        return Frame.HEADING
    return first.frame if first else Frame.ABSOLUTE


def direction_words(schema: Schema, target: Target) -> tuple[str, ...]:
    """Return the words for forward, back, the side and the other side in a target's frame."""
    return DIRECTION_WORDS[frame_of(schema, target)]


class Vocabulary:
    """Words for the features of one target.

    `seen` has, by raw feature, the bits that it had in training; other members go unmentioned.
    `it` names the sprite at which they are read, if the sentence's subject is another.
    """

    def __init__(
        self, schema: Schema, target: Target, seen: dict[int, int], it: str = "it"
    ) -> None:
        self._schema, self._target, self._seen = schema, target, seen
        self._it = "the avatar" if schema.is_of_the_game(target) else it

    def feature(self, feature: Feature) -> str:
        """Name what a feature reads, without its bits or its clock."""
        raw = Raw.of(feature.raw)
        fields = self._fields(raw)
        if earlier := self._earlier_action(raw):
            return str(earlier)
        if raw.is_number:
            name = _NUMBERS[A(raw.attribute)]
        elif raw == WAS_AHEAD:
            name = "what was where {who} steps"
        elif raw.attribute == A.TYPE and raw.selector in _PLACES:
            name = "what is {place}"
        elif raw.selector in _PLACES:
            name = _MASKS[A(raw.attribute)][0] + " of {who}"
        else:
            name = ("" if raw.selector == S.GAME else "{whose} ") + _MASKS[A(raw.attribute)][0]
        return name.format(**fields).removeprefix("the ").removeprefix("its ")

    def value(self, code: int, shared: int, value: int) -> str:
        """Name a value of a raw feature, without the members that all its values have `shared`."""
        raw = Raw.of(code)
        if raw.attribute == A.RESOURCE and (levels := self._levels(raw)):
            return f"{levels[min(max(value, 0), len(levels) - 1)]:.6g}"
        if raw.is_number:
            return (
                "none"
                if value == NEVER
                else f"{value / (10 if raw.attribute in _IN_TENTHS else 1):g}"
            )
        if raw.attribute == A.FATE:
            return (
                "vanishes"
                if value == EDGE
                else "remains"
                if not value
                else f"becomes {listed(type_names(self._schema, value))}"
            )
        return listed(self._members_of(raw, Feature(code, value & ~shared)), "and")

    def all_of(self, conditions: Sequence[Condition]) -> str:
        """Word a conjunction. Negative conditions on one raw feature are merged."""
        denied: dict[int, int] = {}
        for feature in (it.feature for it in conditions if not it.above):
            if Raw.of(feature.raw).attribute not in (A.FATE, A.MOVE, A.EMPTIED_SETS):
                denied[feature.raw] = denied.get(feature.raw, 0) | feature.bits
        said, positive_first = [], sorted(tightest(conditions), key=lambda it: not it.above)
        for feature, threshold, above in map(astuple, positive_first):
            if (
                feature.raw == ACTION
                and not above
                and any(it.above and it.feature.raw == ACTION for it in conditions)
            ):
                continue
            ruled_out = denied.get(feature.raw, 0) if feature.bits else 0
            bits = (feature.bits & ~ruled_out if above else ruled_out) or feature.bits
            said.append(self.condition(Condition(replace(feature, bits=bits), threshold, above)))
        return " and ".join(_with_ranges(list(dict.fromkeys(said))))

    def condition(self, condition: Condition) -> str:
        feature, raw = condition.feature, Raw.of(condition.feature.raw)
        attribute, fields = A(raw.attribute), self._fields(raw)
        if (attribute, feature.bits) in _IDIOMS:
            said = _IDIOMS[attribute, feature.bits][not condition.above].format(**fields)
            return said.replace("avatar vanishes", "avatar dies").replace(
                "avatar does not vanish", "avatar lives"
            )
        if earlier := self._earlier_action(raw):
            return f"the action was {'' if condition.above else 'not '}{earlier}"
        if attribute in RESOURCES and fields["resource"] not in self._schema.custom_sensors:
            return _amount(attribute, fields["resource"], condition)
        if attribute in RESOURCES and (levels := self._levels(raw)):
            quantity = _NUMBERS[attribute].format(**fields)
            if attribute == A.RESOURCE_CHANGE:
                return _compared(f"{quantity} in levels", condition, 1)
            limit = boundary(levels, math.floor(condition.threshold))
            return f"{quantity} is {'above' if condition.above else 'at most'} {limit:.6g}"
        if attribute == A.AGE and condition.threshold < 0 and not feature.modulus:
            return f"{fields['who']} has {'not ' if condition.above else ''}just appeared"
        if raw.is_number:
            scale = 10 if attribute in _IN_TENTHS else 1
            return _compared(_NUMBERS[attribute].format(**fields), condition, scale)
        phrases = _MASKS[attribute][1:]
        if attribute == A.TYPE and raw.selector in _PLACES:
            phrases = "{0} is {place}", "no {0} is {place}"
        elif raw == WAS_AHEAD:
            phrases = "{who} steps where {0} was", "{who} does not step where {0} was"
        elif attribute == A.TOUCHING and self._target.stage == Stage.COLLISION:
            phrases = "{who} runs into {0}", "{who} does not run into {0}"
        members = listed(self._members_of(raw, feature))
        return phrases[not condition.above].format(members, **fields).replace("no the ", "no ")

    def _levels(self, raw: Raw) -> list[float] | None:
        """Return the levels of the resource that a feature reads, if it is a user's real sensor."""
        return self._schema.custom_levels.get(self._fields(raw)["resource"])

    def _members_of(self, raw: Raw, feature: Feature) -> list[str]:
        """Name the bits that a feature tests."""
        bits = feature.bits & self._seen.get(feature.raw, -1) or feature.bits
        if raw.attribute == A.ACTION:
            if feature.bits & ARROW_ACTIONS == ARROW_ACTIONS:
                return ["a direction", *_members(bits & ~ARROW_ACTIONS, self._schema.actions)]
            return _members(bits, self._schema.actions)
        if raw.attribute == A.AGES:
            return [f"{age} or more" if age == OLDEST else str(age) for age in members_of(bits)]
        if raw.holds_directions:
            relative = direction_words(self._schema, self._target)
            words = DIRECTION_WORDS[Frame.ABSOLUTE] if raw.attribute == A.COMPASS else relative
            return _members(bits, [*words, "nowhere"])
        if raw.attribute == A.EMPTIED_SETS:
            bits = sum(self._schema.members(AVATARS + place) for place in members_of(bits))
        elif feature.bits == self._schema.members(AVATARS):
            bits = feature.bits
        return type_names(self._schema, bits)

    def _earlier_action(self, raw: Raw) -> EarlierAction | None:
        """Return the action that a feature reads, counted from the target's own tick."""
        if raw.attribute != A.RESOURCE or not (held := earlier_action(self._schema, raw.among)):
            return None
        return EarlierAction(held.action, held.ticks - follows_update(self._schema, self._target))

    def _fields(self, raw: Raw) -> dict[str, str]:
        """Return the values for the placeholders of a feature's phrases."""
        schema, selector = self._schema, S(raw.selector)
        sides = _SIDES[min(frame_of(schema, self._target), Frame.HEADING)]
        names = ["thing"]
        if raw.among != ANYTHING and raw.attribute not in RESOURCES:
            names = [
                it.removeprefix("the ") for it in type_names(schema, schema.members(raw.among))
            ]
        fields = {
            "it": self._it,
            "its": _possessive(self._it),
            "side": listed(_members(raw.direction, sides)),
            "type": listed(names),
            "resource": dict(enumerate(["health", *schema.resources])).get(raw.among, "?"),
        }
        fields["place"] = _PLACES.get(selector, "").format(**fields)
        fields["who"] = _SUBJECTS.get(selector, "some {type} {place}").format(**fields)
        fields["who"] = fields["who"].replace("some thing ", "something ")
        fields["whose"] = _possessive(fields["who"])
        fields["counted"] = f"{listed(names, 'and')} {fields['place']}".strip()
        if A.SINCE_CONTACT <= raw.attribute <= A.CONTACTS_2:
            counted = schema.types[schema.actor_types(self._target)[0]].counted
            place = raw.attribute - A.CONTACTS_0
            masks = counted if place < 0 else counted[place : place + 1]
            fields["counted"] = listed(type_names(schema, sum(masks)))
        return fields


def _with_ranges(clauses: list[str]) -> list[str]:
    """Join "is at least 3" and "is at most 5" as "is between 3 and 5", or equal ones as "is 3"."""
    found = [
        it for clause in clauses if (it := re.fullmatch(r"(.*) at (least|most) (\S+)(.*)", clause))
    ]
    uppers = {(it[1], it[4]): it for it in found if it[2] == "most"}
    for lower in (it for it in found if it[2] == "least"):
        if upper := uppers.pop((lower[1], lower[4]), None):
            amount = lower[3] if lower[3] == upper[3] else f"between {lower[3]} and {upper[3]}"
            clauses.remove(upper[0])
            clauses[clauses.index(lower[0])] = f"{lower[1]} {amount}{lower[4]}"
    return clauses


def _possessive(who: str) -> str:
    return "its" if who == "it" else f"{who}'s"


def _amount(attribute: A, resource: str, condition: Condition) -> str:
    """Word a threshold on what the avatar has of a resource, or on its change."""
    bound = math.floor(condition.threshold) + condition.above
    if attribute == A.RESOURCE:
        verb, at_least = "has", condition.above
    elif condition.threshold < 0:
        verb, at_least, bound = "loses", not condition.above, -bound
    else:
        verb, at_least = "gains", condition.above
    amount = f"at least {bound}" if at_least else f"at most {bound}" if bound else "no"
    return f"the avatar {verb} {amount} {resource}"


def _compared(quantity: str, condition: Condition, scale: int) -> str:
    """Word a threshold on a number, which is in parts of `scale`, or on its phase in a clock."""
    period, phase = condition.feature.modulus, condition.feature.phase
    limit = math.floor(condition.threshold)
    if not period:
        bound = (
            f"at least {(limit + 1) / scale:g}" if condition.above else f"at most {limit / scale:g}"
        )
        return f"{quantity} is {bound}"
    among, count, first = not condition.above, limit + 1, phase
    if 2 * count > period:
        among, count, first = not among, period - count, (phase + count) % period
    phases = sorted((first + step) % period for step in range(min(count, _MOST_PHASES)))
    when = listed(map(str, phases)) if count <= _MOST_PHASES else f"{first} to {first + count - 1}"
    if count == 1 and not first:
        return f"{quantity} is {'' if among else 'not '}a multiple of {period}"
    return f"{quantity} is {'' if among else 'not '}{when} past a multiple of {period}"
