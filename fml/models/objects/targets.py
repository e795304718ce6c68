"""Split a step into targets, and decide which types share one.

Avatars share their targets, as do the things that are only pushed, and the other movers of one
category that go along their heading. Types that turn into each other share their fate. The type is
a feature, so a shared rule holds for all until the data tells them apart.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable

import numpy as np

from fml.models.objects import effect_sets
from fml.models.objects.compiled.codes import Change, Frame, Stage
from fml.models.objects.effect_sets import listed
from fml.models.objects.masks import members_of
from fml.models.objects.object_types import moves_of
from fml.models.objects.schema import Effect, Schema, Target
from fml.models.objects.survey import Survey
from fml.models.objects.transitions import Transitions

_ENDINGS = listed([Effect(Change.WIN), Effect(Change.LOSE)])


def move_targets(schema: Schema, found: Survey) -> list[Target]:
    pools = _pools(schema.having("avatar", "mover"), lambda index: _motion_key(schema, index))
    return [Target(Stage.MOVE, it, 0, effect_sets.move_effects(schema, found, it)) for it in pools]


def birth_targets(schema: Schema) -> list[Target]:
    effects = listed([Effect(Change.BEAR)])
    return [Target(Stage.BIRTH, (), rule, effects) for rule in range(len(schema.births))]


def later_targets(
    schema: Schema, transitions: Transitions, found: Survey, velocities: dict[int, list[Effect]]
) -> list[Target]:
    """Return all targets but the moves, in the order of the stages. The score's has no effects."""
    targets, moving = list[Target](), schema.having("avatar", "mover", "pushable")
    for types in [] if schema.unstaged else _pools(moving, lambda it: _contact_key(schema, it)):
        if moves_of(found, types)["wraps"].any():
            targets.append(Target(Stage.EDGE, types, 0, listed([Effect(Change.WRAP)])))
        if any(schema.types[index].carriers for index in types):
            targets.append(Target(Stage.CARRY, types, 0, listed([Effect(Change.FOLLOW)])))
        effects = effect_sets.collision_effects(schema, found, types)
        targets.append(Target(Stage.COLLISION, types, 0, effects))
    for types in _pools((*moving, *schema.having("still")), lambda it: _motion_key(schema, it)):
        if schema.types[types[0]].inertial:
            targets.append(Target(Stage.TURN, types, 0, listed(velocities[types[0]])))
            targets.append(Target(Stage.IMPACT, types, 0, effect_sets.impact_effects()))
        else:
            effects = effect_sets.turn_effects(schema, found, types)
            targets.append(Target(Stage.TURN, types, 0, effects))
    targets += birth_targets(schema)
    if any(info.oriented for info in schema.types):
        born = [index for index, info in enumerate(schema.types) if info.born]
        targets += [
            Target(Stage.HEADING, (t,), 0, effect_sets.heading_effects(found, t)) for t in born
        ]
    mortal = np.flatnonzero(transitions.removed).tolist()
    if set(mortal) & set(schema.having("avatar")):
        mortal = sorted({*mortal, *schema.having("avatar")})
    for types in _pools(mortal, lambda index: _fate_key(schema, index)):
        targets.append(Target(Stage.FATE, types, 0, effect_sets.fate_effects(schema, types)))
    follows = transitions.ticks["follows"][1:]
    for resource, amounts in enumerate(transitions.amounts.T):
        effects = effect_sets.resource_effects(amounts[:-1][follows], amounts[1:][follows])
        targets.append(Target(Stage.RESOURCE, (), resource, effects))
    targets = sorted((it for it in targets if len(it.effects) > 1), key=lambda it: it.stage)
    if transitions.ticks["gain"].any():
        targets.append(Target(Stage.SCORE, schema.having("avatar", "mover", "pushable", "still")))
    return [*targets, Target(Stage.ENDING, effects=_ENDINGS)]


def _pools(types: Iterable[int], key: Callable[[int], Hashable]) -> list[tuple[int, ...]]:
    pools = defaultdict[Hashable, list[int]](list)
    for index in sorted(types):
        pools[key(index)].append(index)
    return [tuple(pool) for pool in pools.values()]


def _motion_key(schema: Schema, index: int) -> Hashable:
    info = schema.types[index]
    if schema.unstaged or info.inertial or info.role == "still":
        return index
    if info.role in ("avatar", "pushable"):
        return info.role, info.frame
    return (
        (info.category, info.frame)
        if info.frame == Frame.HEADING and info.category != "npc"
        else index
    )


def _contact_key(schema: Schema, index: int) -> Hashable:
    info = schema.types[index]
    return (info.role, info.inertial) if info.role == "avatar" else _motion_key(schema, index)


def _fate_key(schema: Schema, index: int) -> Hashable:
    """Return the same key for all avatars, and for movers of a category that become each other."""
    info = schema.types[index]
    if info.role == "avatar" and not schema.unstaged:
        return info.role
    if info.role != "mover" or schema.unstaged:
        return index
    mutual = [it for it in _descendants(schema, index) if index in _descendants(schema, it)]
    return min(it for it in mutual if _motion_key(schema, it) == _motion_key(schema, index))


def _descendants(schema: Schema, index: int) -> list[int]:
    """Return a type, and all that it can turn into by any number of changes."""
    reached = [index]
    for current in reached:
        reached += [it for it in members_of(schema.types[current].successors) if it not in reached]
    return reached
