"""Sensors and conditions in words."""

import math
from collections.abc import Sequence

from msgspec.structs import replace

from fml.models.core.explanation import listed
from fml.models.core.table import Condition, Feature
from fml.models.objects.compiled.codes import ANY_AVATAR, EDGE, NOWHERE, Frame, RawFeature, Turn
from fml.models.objects.schema import DIRECTION_BITS, Schema, Target
from fml_engine.contract.observation import ACTIONS, CATEGORIES

WAYS = {
    Frame.ABSOLUTE: ("right", "left", "down", "up"),
    Frame.HEADING: ("forward", "back", "sideways (down/right)", "sideways (up/left)"),
    Frame.ACTION: ("the way pressed", "the opposite way", "sideways", "sideways"),
}
_SIDES = {
    Frame.ABSOLUTE: ("to its right", "to its left", "below it", "above it"),
    Frame.HEADING: ("ahead", "behind it", "beside it (down/right)", "beside it (up/left)"),
}
_MOST_BEATS = 4  # that are listed one by one
_POSITIONS = ("x", "y", "column", "row")

# For each probe: its name, and for a set of things, the words if it has one and if it has none.
_SETS = {
    RawFeature.TYPE: ("type", "{it} is {0}", "{it} is not {0}"),
    RawFeature.ACTION: ("action", "the action is {0}", "the action is not {0}"),
    RawFeature.HEADING: ("heading", "{it} heads {0}", "{it} does not head {0}"),
    RawFeature.FACING: ("facing", "{it} faces {0}", "{it} does not face {0}"),
    RawFeature.MOVED: ("this move", "{it} has just gone {0}", "{it} has not just gone {0}"),
    RawFeature.LAST_MOVE: ("last move", "{it} last went {0}", "{it} did not last go {0}"),
    RawFeature.HERE: ("what is under it", "{it} is on {0}", "{it} is not on {0}"),
    RawFeature.NEIGHBOURS: ("what is {side}", "{0} is {side}", "no {0} is {side}"),
    RawFeature.BEYOND: ("what is beyond", "{0} is beyond it", "the cell beyond is free of {0}"),
    RawFeature.BEYOND_ROW: (
        "what is past the row",
        "{0} is past the row",
        "no {0} is past the row",
    ),
    RawFeature.TOWARD: ("way to {target}", "{target} lies {0}", "{target} does not lie {0}"),
    RawFeature.TOUCHING: ("what it touches", "{it} touches {0}", "{it} does not touch {0}"),
    RawFeature.BUMPED: ("bumps", "{it} is hit by {0}", "{it} is not hit by {0}"),
    RawFeature.REACHED: (
        "what the avatar reaches",
        "the avatar or what it pushes reaches {0}",
        "the avatar and what it pushes reach no {0}",
    ),
    RawFeature.AVATAR_TYPE: ("avatar's type", "the avatar is {0}", "the avatar is not {0}"),
    RawFeature.PRESENT: ("what is on the board", "{0} is on the board", "no {0} is on the board"),
    RawFeature.GONE: ("what went", "{0} has just gone", "no {0} has just gone"),
    RawFeature.BORN: ("what appeared", "{0} has just appeared", "no {0} has just appeared"),
    RawFeature.EMPTIED: ("what ran out", "the last {0} goes", "the last {0} does not go"),
    RawFeature.EMPTIED_CATEGORY: ("what ran out", "the last {0} goes", "the last {0} does not go"),
    RawFeature.APPEARED: ("what is new", "the first {0} appears", "no first {0} appears"),
    RawFeature.STRUCK: (
        "what shots and pushes hit",
        "a shot or push involves {0}",
        "no shot or push involves {0}",
    ),
    RawFeature.BLOCKED: ("what stops it", "{it} is stopped by {0}", "{it} is not stopped by {0}"),
}
_AVATAR_BUMPS = "bumps", "{it} bumps into {0}", "{it} does not bump into {0}"
_PUSHED = "what is pushed", "it is, or is on, {0}", "it is not, and is not on, {0}"
_NUMBERS = {
    RawFeature.IDLE: "the time since {its} last move",
    RawFeature.RUN: "{its} count of like moves in a row",
    RawFeature.AGE: "{its} age",
    RawFeature.TICK: "the tick",
    RawFeature.STOCK: "the {stock} held",
    RawFeature.BORN_SO_FAR: "the number of {target} so far",
    RawFeature.COUNT: "the number of {target}",
    RawFeature.POSITION: "{its} {position}",
    RawFeature.OFFSET: "the avatar's offset in {position}",
}


def members(mask: int, names: Sequence[str]) -> list[str]:
    return [name for index, name in enumerate(names) if mask >> index & 1]


def askers(schema: Schema, question: Target) -> tuple[int, ...]:
    """Return the types from whose place a question's sensors are read."""
    if question.stage == "birth" and schema.births[question.subject].parent >= 0:
        return (schema.births[question.subject].parent,)
    return question.types or schema.having("avatar")


def ways_of(schema: Schema, question: Target) -> tuple[str, ...]:
    """For NPCs that only ever head left or right, sideways is down or up."""
    types = askers(schema, question)
    kinds = [schema.types[index] for index in types]
    frame = kinds[0].frame if kinds else Frame.ABSOLUTE
    accounts = dict(zip(schema.questions, schema.accounts, strict=False))
    turns = accounts[turn].totals if (turn := Target("turn", types)) in accounts else {}
    level = all(it.category == "npc" and it.heading[0] and not it.heading[1] for it in kinds)
    if frame == Frame.HEADING and level and set(turns) <= {Turn.KEEP, Turn.REVERSE}:
        return *WAYS[frame][:2], "down", "up"
    return WAYS[frame]


class Vocabulary:
    """Words for the sensors of one question. `seen` keeps out what a probe never read."""

    def __init__(self, schema: Schema, question: Target, seen: dict[int, int]) -> None:
        self._schema, self._question, self._seen = schema, question, seen
        self._names = [kind.name for kind in schema.types]
        first = next((schema.types[index] for index in askers(schema, question)), None)
        self._frame = first.frame if first else Frame.ABSOLUTE
        self._is_avatar = not first or first.role == "avatar"

    def sensor(self, sensor: Feature) -> str:
        probe = sensor.raw & 255
        name = _NUMBERS[RawFeature(probe)] if probe in _NUMBERS else self._phrases(sensor)[0]
        return name.format(**self._fields(sensor)).removeprefix("the ").removeprefix("its ")

    def all_of(self, conditions: Sequence[Condition]) -> str:
        """Denials of one probe are said together."""
        denied: dict[int, int] = {}
        for it in conditions:
            if it.feature.bits and not it.above:
                denied[it.feature.raw] = denied.get(it.feature.raw, 0) | it.feature.bits
        said = []
        for it in sorted(conditions, key=lambda it: not it.above):
            bits, ruled_out = it.feature.bits, denied.get(it.feature.raw, 0)
            bits = (bits & ~ruled_out or bits) if it.above else ruled_out
            said.append(self.condition(replace(it, feature=replace(it.feature, bits=bits))))
        return " and ".join(dict.fromkeys(said))

    def condition(self, condition: Condition) -> str:
        sensor, above = condition.feature, condition.above
        probe, fields = sensor.raw & 255, self._fields(sensor)
        if probe in _NUMBERS:
            return _compared(_NUMBERS[RawFeature(probe)].format(**fields), condition)
        if probe == RawFeature.MOVED and sensor.bits == NOWHERE:
            return f"{fields['it']} has {'not' if above else 'just'} moved"
        if probe == RawFeature.EMPTIED_CATEGORY and sensor.bits == 1:
            return f"the avatar {'dies' if above else 'does not die'}"
        if probe == RawFeature.ACTION and sensor.bits == 1:
            return "nothing is pressed" if above else "something is pressed"
        return self._phrases(sensor)[2 - above].format(listed(self._things(sensor)), **fields)

    def _phrases(self, sensor: Feature) -> tuple[str, str, str]:
        if sensor.raw == RawFeature.BUMPED and self._is_avatar:
            return _AVATAR_BUMPS
        if sensor.raw == RawFeature.NEIGHBOURS | 1 << 8 and self._question.stage == "push":
            return _PUSHED
        return _SETS[RawFeature(sensor.raw & 255)]

    def _things(self, sensor: Feature) -> list[str]:
        probe = sensor.raw & 255
        bits = sensor.bits & self._seen.get(sensor.raw, -1) or sensor.bits
        if probe == RawFeature.ACTION:
            directions = ["a direction"] * (bits & DIRECTION_BITS == DIRECTION_BITS)
            return directions + members(bits & ~DIRECTION_BITS if directions else bits, ACTIONS)
        if probe == RawFeature.EMPTIED_CATEGORY:
            return [name.replace("from_avatar", "shot") for name in members(bits, CATEGORIES)]
        if probe in (
            RawFeature.HEADING,
            RawFeature.FACING,
            RawFeature.MOVED,
            RawFeature.LAST_MOVE,
            RawFeature.TOWARD,
        ):
            own = ways_of(self._schema, self._question)
            ways = WAYS[Frame.ABSOLUTE] if probe == RawFeature.HEADING else own
            return members(bits, [*ways, "nowhere"])
        return members(bits, self._names) + ["edge"] * bool(bits & EDGE)

    def _fields(self, sensor: Feature) -> dict[str, str]:
        argument, own = sensor.raw >> 8, self._question.stage not in ("push", "ending")
        sides = _SIDES[min(self._frame, Frame.HEADING)]
        targets = dict(enumerate(self._names)) | {ANY_AVATAR: "the avatar"}
        return {
            "it": "it" if own else "the avatar",
            "its": "its" if own else "the avatar's",
            "side": "next to it" if argument == NOWHERE else listed(members(argument, sides)),
            "target": targets.get(argument, "?"),
            "stock": dict(enumerate(["health", *self._schema.resources])).get(argument, "?"),
            "position": _POSITIONS[argument % len(_POSITIONS)],
        }


def _compared(quantity: str, condition: Condition) -> str:
    period, phase = condition.feature.modulus, condition.feature.phase
    limit = math.floor(condition.threshold)
    if not period:
        return f"{quantity} is {f'at least {limit + 1}' if condition.above else f'at most {limit}'}"
    among, count, first = not condition.above, limit + 1, phase
    if 2 * count > period:
        among, count, first = not among, period - count, (phase + count) % period
    beats = sorted((first + step) % period for step in range(min(count, _MOST_BEATS)))
    beat = listed(map(str, beats)) if count <= _MOST_BEATS else f"{first} to {first + count - 1}"
    if count == 1 and not first:
        return f"{quantity} is {'' if among else 'not '}a multiple of {period}"
    return f"{quantity} is {'' if among else 'not '}{beat} past a multiple of {period}"
