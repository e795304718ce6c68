"""Writing a game's types, rules and terminations into the records of a context."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from fml_engine.contract.observation import CATEGORIES
from fml_engine.vgdl import analysis
from fml_engine.vgdl.description import Description
from fml_engine.vgdl.interaction_set import Interaction
from fml_engine.vgdl.kernels import codes
from fml_engine.vgdl.kernels.codes import NO_TYPE, Behaviour, Effect, Termination
from fml_engine.vgdl.kernels.level import MASK_BITS, Kind, Level, Numbers, Rule
from fml_engine.vgdl.kernels.sprite import FIRST_LANE, GROUND_REACH, LANES, Sprite
from fml_engine.vgdl.sprite_set import SpriteType
from fml_engine.vgdl.values import DIRECTIONS

_GROUND_SEEKERS = (
    Behaviour.WALKER,
    Behaviour.WALKER_JUMPER,
    Behaviour.PLATFORMER_AVATAR,
    Behaviour.WIZARD_AVATAR,
)
_NO_EXIT = (Behaviour.ALTERNATE_CHASER, Behaviour.LOCKING_CHASER)
_OTHER_TYPE_KEYS = ("stypeTo", "stype_other", "estype", "spawnPoint")


def pack_rules(level: Level, game: Description) -> None:
    """Fill in all that does not depend on the level, given `level.block`."""
    types, order = game.sprites.types, game.sprites.order
    level.type_count, level.counter_count = len(types), game.settings["no_counters"]
    level.resource_count = len(game.resources)
    level.resource_types[: len(game.resources)] = game.resources
    for stype, category in zip(types, analysis.categories(game), strict=True):
        kind = level.kinds[stype.number]
        _pack_family(kind, stype, types)
        kind.category, kind.takes_turns = CATEGORIES.index(category), stype.number in order
        if not stype.problem:
            _pack_kind(kind, stype, game.resources)
            _pack_template(kind.template, stype, int(level.block))
        if stype.class_name == "Resource" and stype.resource != NO_TYPE:
            level.resource_limits[game.resources.index(stype.resource)] = stype.values["limit"]
    turns = [n for n in reversed(order) if not (types[n].is_avatar or types[n].problem)]
    level.turn_count, level.turns[: len(turns)] = len(turns), turns

    pulls = 0
    for rule in game.interactions.rules:
        _pack_rule(level.rules[rule.number], rule, game)
        if rule.effect == Effect.pullWithIt:
            level.rules[rule.number].pull_bit = 1 << pulls
            pulls += 1
    _pack_passes(level, game)
    _pack_endings(level, game)


def _copy_parameters(record: Any, values: Mapping[str, Any]) -> None:
    """Copy each number or truth value to the field that has its key's name in snake case."""
    for key, value in values.items():
        name = re.sub("[A-Z]", r"_\g<0>", key).lower()
        if name in record.dtype.fields and isinstance(value, int | float):
            record[name] = value


def _pack_numbers(numbers: Numbers, items: Iterable[int]) -> None:
    present = [item for item in items if item != NO_TYPE]
    numbers.count, numbers.items[: len(present)] = len(present), present


def _pack_family(kind: Kind, stype: SpriteType, types: list[SpriteType]) -> None:
    family = stype.family
    kind.number, kind.bit, kind.line = stype.number, 1 << stype.number % MASK_BITS, stype.place.line
    kind.family_count, kind.family[: len(family)] = len(family), family
    ranks = np.asarray(kind.ranks)
    ranks[:], ranks[family] = -1, range(len(family))
    _pack_numbers(kind.singletons, (n for n in stype.chain if types[n].singleton))


def _pack_kind(kind: Kind, stype: SpriteType, resources: list[int]) -> None:
    values, sprite_class = stype.values, stype.sprite_class
    behaviour = sprite_class.behaviour
    kind.max_distance = -1
    _copy_parameters(kind, {key: value for key, value in values.items() if key != "ammo"})
    kind.behaviour, kind.is_avatar = behaviour, sprite_class.is_avatar
    kind.cooldown = max(1, values["cooldown"])
    kind.continuous, kind.drifts = values["physicstype"], analysis.drifts(stype)
    kind.rounded_mass = float(np.float32(values["mass"]))
    kind.has_exit = behaviour == Behaviour.FLAK_AVATAR or not (
        sprite_class.is_avatar or behaviour in _NO_EXIT
    )
    kind.fleeing &= behaviour not in _NO_EXIT
    kind.erratic = "epsilon" in values
    kind.log_entries = len(stype.given.keys() - sprite_class.schema.keys())
    kind.resource = -1 if stype.resource == NO_TYPE else resources.index(stype.resource)
    kind.spawn_ox, kind.spawn_oy = values.get("spawnorientation", DIRECTIONS["NONE"])
    ammo = np.atleast_1d(values.get("ammo", NO_TYPE))
    _pack_numbers(kind.ammo, (resources.index(held) for held in ammo if held != NO_TYPE))
    _pack_numbers(kind.stypes, stype.referred)
    _pack_numbers(kind.actions, sprite_class.actions)


def _pack_template(sprite: Sprite, stype: SpriteType, block: int) -> None:
    values, referred = stype.values, stype.referred
    sprite.type, sprite.cell, sprite.memory, sprite.pulled_at = stype.number, -1, -1, -1
    sprite.rect.w, sprite.rect.h = int(block * values["wMult"]), int(block * values["hMult"])
    sprite.ox, sprite.oy = values["orientation"]
    sprite.speed, sprite.rotation = values["speed"], values["rotation"]
    sprite.reach = GROUND_REACH if stype.sprite_class.behaviour in _GROUND_SEEKERS else 0
    sprite.time_to_live = values["timeToLive"]
    sprite.fresh, sprite.oriented = True, analysis.is_oriented(stype)
    sprite.grounded, sprite.shot = values["on_ground"], values["is_from_avatar"]
    sprite.health = min(values["healthPoints"], values["maxHealthPoints"] or values["healthPoints"])
    sprite.count = values.get("age", 0) + values.get("last_block_time", 0)
    sprite.stype = referred[0] if referred and "stypes" not in values else NO_TYPE
    sprite.choices[: len(referred)] = referred
    for action, name in enumerate(("UP", "LEFT", "DOWN", "RIGHT"), start=codes.UP):
        if values.get("facing_dir") == DIRECTIONS[name]:
            sprite.heading = action


def _pack_rule(record: Rule, rule: Interaction, game: Description) -> None:
    values = rule.values
    record.stype = NO_TYPE
    _copy_parameters(record, values)
    record.number, record.effect, record.line = rule.number, rule.effect, rule.place.line
    record.needs_first, record.needs_second = "A" in rule.needs, "B" in rule.needs
    record.timed_type, record.counted_type = rule.timed_type, values.get("stypeCount", NO_TYPE)
    record.other_type = next((values[key] for key in _OTHER_TYPE_KEYS if key in values), NO_TYPE)
    record.amount = int(values.get("value", 0))
    held = values.get("resource", values.get("heldResource"))
    record.resource = 0 if held is None else game.resources.index(held)
    _pack_numbers(record.not_stype, values.get("notStype", ()))
    count = game.settings["no_counters"]
    for payment, (score, counted, counted_else) in zip(
        record.payments, _payments(rule), strict=True
    ):
        payment.score = score
        counter = values["counter"] if counted else (0,)
        otherwise = values["counterElse"] if counted_else else (0,)
        payment.counters[:count] = [_item(counter, i) + _item(otherwise, i) for i in range(count)]
        record.pays |= bool(score or any(payment.counters))
    record.idempotent = rule.effect == Effect.stepBack and not (record.pays or record.pixel_perfect)


def _item(items: tuple[int, ...], index: int) -> int:
    return items[index if index < len(items) else 0]


def _payments(rule: Interaction) -> list[tuple[int, bool, bool]]:
    """Return for each verdict the score, and whether `counter` and `counterElse` apply."""
    values = rule.values
    score, count, count_else = values["scoreChange"], values["count"], values["countElse"]
    as_written = (score if values["applyScore"] else 0, count, count_else)
    if rule.delayed:
        return [(as_written[0], False, False)] * 4
    if rule.timed_type != NO_TYPE:
        return [as_written] * 4
    if rule.effect == Effect.transformIfCount:
        return [as_written, (score, True, False), (0, False, False), (0, False, True)]
    if rule.effect == Effect.spawnIfCounterSubTypes:
        return [as_written, (score, True, count_else), (0, False, count_else), as_written]
    scores = (score, 0, values.get("scoreChangeIfKilled", 0))
    return [as_written, *((paid, count, count_else) for paid in scores)]


def _pack_passes(level: Level, game: Description) -> None:
    types, count = game.sprites.types, len(game.sprites.types)
    pairs, lanes = np.zeros((count, count), np.int64), np.zeros((count, count), np.uint8)
    passes = []
    for number, ((first, second), rules) in enumerate(game.interactions.pairs.items()):
        bit, lane = 1 << number % MASK_BITS, FIRST_LANE + number % LANES
        passes += [(bit, lane, 1 << lane, first, second, rule.number) for rule in rules]
        if rules:
            members = np.ix_(types[first].family, types[second].family)
            pairs[members] |= bit
            lanes[members] |= 1 << lane
    level.pair_pass_count = len(passes)
    np.asarray(level.pair_passes)[: len(passes)] = passes

    kinds = np.asarray(level.kinds)[:count]
    kinds["pairs"][:, :count], kinds["lanes"][:, :count] = pairs, lanes
    for lane in range(FIRST_LANE, FIRST_LANE + LANES):
        seconds = (lanes >> lane & 1) * kinds["bit"]
        kinds["lane_partners"][:, lane] = np.bitwise_or.reduce(seconds, axis=1)
    kinds["partners"] = np.bitwise_or.reduce(((pairs | pairs.T) != 0) * kinds["bit"], axis=1)
    footholds = pairs[np.ix_(kinds["template"]["reach"] > 0, kinds["solid"])]
    level.ground_pairs = int(np.bitwise_or.reduce(footholds, axis=None))

    passes = [(0, 0, 0, stype, 0, rule.number) for stype, rule in game.interactions.edge_passes()]
    level.edge_pass_count = len(passes)
    np.asarray(level.edge_passes)[: len(passes)] = passes


def _pack_endings(level: Level, game: Description) -> None:
    level.ending_count = len(game.endings)
    for ending, (termination, values) in zip(level.endings, game.endings, strict=False):
        _copy_parameters(ending, values)
        ending.termination = termination
        ending.at_least = values.get("min", termination == Termination.SpriteCounterMore)
        ending.counter_limit = values.get("limits", (0,))[0]
        _pack_numbers(ending.stypes, (values[key] for key in values if key.startswith("stype")))
