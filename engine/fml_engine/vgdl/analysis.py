"""What follows from a game's rules for each of its types."""

import warnings
from collections.abc import Iterable

from fml_engine.contract.errors import suggest
from fml_engine.contract.observation import CATEGORIES
from fml_engine.vgdl.description import Description
from fml_engine.vgdl.kernels.codes import NO_TYPE, Behaviour
from fml_engine.vgdl.layout import Layout
from fml_engine.vgdl.problems import VGDLWarning
from fml_engine.vgdl.sprite_set import SpriteType
from fml_engine.vgdl.values import DIRECTIONS, warn_of_unknown

_CATEGORY_FLAGS = {
    "is_resource": "resource",
    "portal": "portal",
    "is_npc": "npc",
    "is_static": "static",
    "is_from_avatar": "from_avatar",
}


def check_types(game: Description, layouts: Iterable[Layout]) -> None:
    """Refuse a broken type that can come into play, and warn of one that cannot."""
    types, numbers = game.sprites.types, game.sprites.numbers
    waiting = {placement.type for layout in layouts for placement in layout.placements}
    waiting.update(game.interactions.created())
    reached: set[int] = set()
    while waiting:
        reached |= waiting
        waiting = {child for number in waiting for child in types[number].created} - reached
    for stype in types:
        if stype.problem and stype.number in reached:
            raise stype.problem
        if stype.descendants and stype.number not in reached:
            continue
        if stype.problem:
            warnings.warn(f"{stype.problem} (it is never made)", VGDLWarning, stacklevel=2)
        else:
            warn_of_unknown(stype.class_name, stype.given, stype.sprite_class.schema)
    for place, names in game.legend.values():
        for name in names:
            if name not in numbers:
                place.warn(f"unknown sprite {name!r}, in no level; {suggest(name, numbers)}")


def categories(game: Description) -> tuple[str, ...]:
    shots = {
        shot
        for stype in game.sprites.types
        if stype.is_avatar and "ammo" in stype.values
        for shot in stype.created
    }

    def category(stype: SpriteType) -> str:
        if stype.is_avatar:
            return CATEGORIES[0]
        flagged = (name for key, name in _CATEGORY_FLAGS.items() if stype.values.get(key))
        return next(flagged, "from_avatar" if stype.number in shots else "movable")

    return tuple(map(category, game.sprites.types))


def fixed_types(game: Description) -> set[int]:
    """Return the types whose sprites can do nothing but disappear."""
    types = game.sprites.types
    changed: set[int] = set()
    for rule in game.interactions.rules:
        roles = {"A": rule.firsts, "B": rule.seconds, "S": {rule.values.get("stype", NO_TYPE)}}
        for role in rule.changes:
            changed.update(*(types[written].family for written in roles[role] - {NO_TYPE}))
    return {stype.number for stype in types if _is_inert(stype)} - changed


def is_oriented(stype: SpriteType) -> bool:
    return bool(stype.values["is_oriented"] or stype.values["orientation"] != DIRECTIONS["NONE"])


def drifts(stype: SpriteType) -> bool:
    return not (stype.values["is_static"] or stype.values["only_active"])


def _is_inert(stype: SpriteType) -> bool:
    values = stype.values
    if stype.problem or stype.sprite_class.behaviour != Behaviour.PLAIN:
        return False
    moves = drifts(stype) and values["speed"] != 0 and (is_oriented(stype) or values["physicstype"])
    return not moves and values["timeToLive"] < 0 and values["wMult"] == values["hMult"] == 1
