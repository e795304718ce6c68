"""Features, and conditions on them, in words."""

import math
from collections.abc import Sequence

from msgspec.structs import astuple, replace

from fml.models.core.explanation import listed
from fml.models.core.table import Condition, Feature
from fml.models.objects.compiled import codes
from fml.models.objects.compiled.codes import EDGE, NOWHERE, Frame, Turn, argument_of, base_of
from fml.models.objects.compiled.codes import RawFeature as Raw
from fml.models.objects.feature_groups import AHEAD, DIRECTIONAL, NUMERIC
from fml.models.objects.schema import ARROW_ACTIONS, Schema, Target
from fml_engine.contract.observation import ACTIONS, CATEGORIES

DIRECTION_WORDS = {
    Frame.ABSOLUTE: ("right", "left", "down", "up"),
    Frame.HEADING: ("forward", "back", "sideways (down/right)", "sideways (up/left)"),
    Frame.ACTION: ("the way pressed", "the opposite way", "sideways", "sideways"),
}
_SIDES = {
    Frame.ABSOLUTE: ("to its right", "to its left", "below it", "above it"),
    Frame.HEADING: ("ahead", "behind it", "beside it (down/right)", "beside it (up/left)"),
}
_MOST_PHASES = 4  # that are listed one by one
_POSITIONS = ("x", "y", "column", "row")

# For each raw feature that is a mask: its name, and the words if it has any of some bits, or none.
_SETS = {
    Raw.TYPE: ("type", "{it} is {0}", "{it} is not {0}"),
    Raw.ACTION: ("action", "the action is {0}", "the action is not {0}"),
    Raw.HEADING: ("heading", "{it} heads {0}", "{it} does not head {0}"),
    Raw.FACING: ("facing", "{it} faces {0}", "{it} does not face {0}"),
    Raw.MOVED: ("this move", "{it} has just gone {0}", "{it} has not just gone {0}"),
    Raw.LAST_MOVE: ("last move", "{it} last went {0}", "{it} did not last go {0}"),
    Raw.HERE: ("what is under it", "{it} is on {0}", "{it} is not on {0}"),
    Raw.NEIGHBOURS: ("what is {side}", "{0} is {side}", "no {0} is {side}"),
    Raw.BEYOND: ("what is beyond", "{0} is beyond it", "the cell beyond is free of {0}"),
    Raw.BEYOND_ROW: ("what is past the row", "{0} is past the row", "no {0} is past the row"),
    Raw.TOWARD: ("way to {type}", "{type} lies {0}", "{type} does not lie {0}"),
    Raw.TOUCHING: ("what it touches", "{it} touches {0}", "{it} does not touch {0}"),
    Raw.BUMPED: ("bumps", "{it} is hit by {0}", "{it} is not hit by {0}"),
    Raw.REACHED: (
        "what the avatar reaches",
        "the avatar or what it pushes reaches {0}",
        "the avatar and what it pushes reach no {0}",
    ),
    Raw.AVATAR_TYPE: ("avatar's type", "the avatar is {0}", "the avatar is not {0}"),
    Raw.PRESENT: ("what is on the board", "{0} is on the board", "no {0} is on the board"),
    Raw.GONE: ("what went", "{0} has just gone", "no {0} has just gone"),
    Raw.BORN: ("what appeared", "{0} has just appeared", "no {0} has just appeared"),
    Raw.EMPTIED: ("what ran out", "the last {0} goes", "the last {0} does not go"),
    Raw.EMPTIED_CATEGORY: ("what ran out", "the last {0} goes", "the last {0} does not go"),
    Raw.APPEARED: ("what is new", "the first {0} appears", "no first {0} appears"),
    Raw.STRUCK: (
        "what shots and pushes hit",
        "a shot or push involves {0}",
        "no shot or push involves {0}",
    ),
    Raw.BLOCKED: ("what stops it", "{it} is stopped by {0}", "{it} is not stopped by {0}"),
}
_AVATAR_BUMPS = "bumps", "{it} bumps into {0}", "{it} does not bump into {0}"
_PUSHED = "what is pushed", "it is, or is on, {0}", "it is not, and is not on, {0}"
_NUMBERS = {
    Raw.IDLE: "the time since {its} last move",
    Raw.RUN: "{its} count of like moves in a row",
    Raw.AGE: "{its} age",
    Raw.TICK: "the tick",
    Raw.RESOURCE: "the {resource} held",
    Raw.BORN_SO_FAR: "the number of {type} so far",
    Raw.COUNT: "the number of {type}",
    Raw.POSITION: "{its} {position}",
    Raw.OFFSET: "the avatar's offset in {position}",
}


def _members(mask: int, names: Sequence[str]) -> list[str]:
    return [name for index, name in enumerate(names) if mask >> index & 1]


def direction_words(schema: Schema, target: Target) -> tuple[str, ...]:
    """Return the words for forward, back, the side and the other side in a target's frame.

    For NPCs that only ever head left or right, the sides are down and up.
    """
    types = schema.actor_types(target)
    infos = [schema.types[index] for index in types]
    frame = infos[0].frame if infos else Frame.ABSOLUTE
    summaries = dict(zip(schema.targets, schema.summaries, strict=False))
    turns = summaries[turn].totals if (turn := Target("turn", types)) in summaries else {}
    sideways = all(it.category == "npc" and it.heading[0] and not it.heading[1] for it in infos)
    if frame == Frame.HEADING and sideways and set(turns) <= {Turn.KEEP, Turn.REVERSE}:
        return *DIRECTION_WORDS[frame][:2], "down", "up"
    return DIRECTION_WORDS[frame]


class Vocabulary:
    """Words for the features of one target.

    `seen` has, by raw feature, the bits that it had in training; other members go unmentioned.
    """

    def __init__(self, schema: Schema, target: Target, seen: dict[int, int]) -> None:
        self._schema, self._target, self._seen = schema, target, seen
        self._names = [info.name for info in schema.types]
        first = next((schema.types[index] for index in schema.actor_types(target)), None)
        self._frame = first.frame if first else Frame.ABSOLUTE
        self._is_avatar = not first or first.role == "avatar"

    def feature(self, feature: Feature) -> str:
        """Name what a feature reads, without its bits or its clock."""
        base = base_of(feature.raw)
        name = _NUMBERS[Raw(base)] if base in NUMERIC else self._phrases(feature)[0]
        return name.format(**self._fields(feature)).removeprefix("the ").removeprefix("its ")

    def all_of(self, conditions: Sequence[Condition]) -> str:
        """Word a conjunction. Negative conditions on one raw feature are merged."""
        denied: dict[int, int] = {}
        for feature in (it.feature for it in conditions if not it.above):
            denied[feature.raw] = denied.get(feature.raw, 0) | feature.bits
        said, positive_first = [], sorted(conditions, key=lambda it: not it.above)
        for feature, threshold, above in map(astuple, positive_first):
            ruled_out = denied.get(feature.raw, 0)
            bits = (feature.bits & ~ruled_out or feature.bits) if above else ruled_out
            said.append(self.condition(Condition(replace(feature, bits=bits), threshold, above)))
        return " and ".join(dict.fromkeys(said))

    def condition(self, condition: Condition) -> str:
        feature, above = condition.feature, condition.above
        base, fields = base_of(feature.raw), self._fields(feature)
        if base in NUMERIC:
            return _compared(_NUMBERS[Raw(base)].format(**fields), condition)
        if base == Raw.MOVED and feature.bits == NOWHERE:
            return f"{fields['it']} has {'not' if above else 'just'} moved"
        if base == Raw.EMPTIED_CATEGORY and feature.bits == 1:
            return f"the avatar {'dies' if above else 'does not die'}"
        if base == Raw.ACTION and feature.bits == 1:
            return "nothing is pressed" if above else "something is pressed"
        _, if_any, if_none = self._phrases(feature)
        return (if_any if above else if_none).format(listed(self._members_of(feature)), **fields)

    def _phrases(self, feature: Feature) -> tuple[str, str, str]:
        if feature.raw == Raw.BUMPED and self._is_avatar:
            return _AVATAR_BUMPS
        if feature.raw == AHEAD and self._target.stage == "push":
            return _PUSHED
        return _SETS[Raw(base_of(feature.raw))]

    def _members_of(self, feature: Feature) -> list[str]:
        """Name the bits that a feature tests."""
        base = base_of(feature.raw)
        bits = feature.bits & self._seen.get(feature.raw, -1) or feature.bits
        if base == Raw.ACTION:
            if bits & ARROW_ACTIONS == ARROW_ACTIONS:
                return ["a direction", *_members(bits & ~ARROW_ACTIONS, ACTIONS)]
            return _members(bits, ACTIONS)
        if base == Raw.EMPTIED_CATEGORY:
            return [name.replace("from_avatar", "shot") for name in _members(bits, CATEGORIES)]
        if base in DIRECTIONAL:
            relative = direction_words(self._schema, self._target)
            words = DIRECTION_WORDS[Frame.ABSOLUTE] if base == Raw.HEADING else relative
            return _members(bits, [*words, "nowhere"])
        names = _members(bits, self._names)
        return [*names, "edge"] if bits & EDGE else names

    def _fields(self, feature: Feature) -> dict[str, str]:
        """Return the values for the placeholders of a feature's phrases."""
        argument = argument_of(feature.raw)
        is_subject = self._target.stage not in ("push", "ending")
        sides = _SIDES[min(self._frame, Frame.HEADING)]
        names = dict(enumerate(self._names)) | {codes.ANY_AVATAR: "the avatar"}
        return {
            "it": "it" if is_subject else "the avatar",
            "its": "its" if is_subject else "the avatar's",
            "side": "next to it" if argument == NOWHERE else listed(_members(argument, sides)),
            "type": names.get(argument, "?"),
            "resource": dict(enumerate(["health", *self._schema.resources])).get(argument, "?"),
            "position": _POSITIONS[argument % len(_POSITIONS)],
        }


def _compared(quantity: str, condition: Condition) -> str:
    """Word a threshold on a number, or on its phase in a clock."""
    period, phase = condition.feature.modulus, condition.feature.phase
    limit = math.floor(condition.threshold)
    if not period:
        return f"{quantity} is {f'at least {limit + 1}' if condition.above else f'at most {limit}'}"
    among, count, first = not condition.above, limit + 1, phase
    if 2 * count > period:
        among, count, first = not among, period - count, (phase + count) % period
    phases = sorted((first + step) % period for step in range(min(count, _MOST_PHASES)))
    when = listed(map(str, phases)) if count <= _MOST_PHASES else f"{first} to {first + count - 1}"
    if count == 1 and not first:
        return f"{quantity} is {'' if among else 'not '}a multiple of {period}"
    return f"{quantity} is {'' if among else 'not '}{when} past a multiple of {period}"
