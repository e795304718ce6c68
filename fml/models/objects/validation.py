"""Check a fitted model before compiled code, which trusts every index, sees it."""

from fml.models.core.rule_summary import is_complete
from fml.models.core.table import Feature, Leaf, Tree, is_sound
from fml.models.objects import grammar
from fml.models.objects.compiled import codes
from fml.models.objects.compiled.codes import Attribute, Change, Stage
from fml.models.objects.grammar import Raw
from fml.models.objects.schema import NOTHING, EarlierAction, ObjectType, Schema, Target
from fml_engine.contract.observation import ACTIONS, CATEGORIES
from fml_engine.contract.space import MAX_ACTIONS

_PLACES = range(Change.STEP, Change.WRAP + 1)
_HEADINGS = range(Change.FACE, Change.ACCELERATE + 1)
CHANGES: dict[Stage, set[int]] = {
    Stage.MOVE: set(_PLACES) - {Change.FOLLOW},
    Stage.EDGE: {Change.WRAP},
    Stage.CARRY: {Change.FOLLOW},
    Stage.COLLISION: set(range(Change.STOP, Change.WRAP + 1)),
    Stage.TURN: set(_HEADINGS),
    Stage.IMPACT: {Change.ACCELERATE, Change.DEFLECT},
    Stage.BIRTH: {Change.BEAR},
    Stage.HEADING: set(_HEADINGS),
    Stage.FATE: {Change.VANISH, Change.BECOME},
    Stage.RESOURCE: {Change.ADD, Change.SET},
    Stage.SCORE: {Change.ADD},
    Stage.ENDING: {Change.WIN, Change.LOSE},
}
_LONGEST = 2**10  # steps of a move, or pixels a tick of a change of velocity


def first_problem(schema: Schema, trees: list[Tree]) -> str | None:
    """Return what is wrong with a model, in words for a message, or None."""
    leaves = [node for tree in trees for node in tree if isinstance(node, Leaf)]
    for name, count, limit in (
        ("types", len(schema.types), codes.MAX_TYPES),
        ("resources", len(schema.resources), codes.TYPE_SLOTS - 2),
        ("sets of types", len(schema.type_sets), codes.SET_SLOTS - codes.FIRST_SET - 1),
        ("birth rules", len(schema.births), codes.MAX_BIRTH_RULES),
        ("targets", len(schema.targets), codes.MAX_TARGETS - 1),
        ("effects", max((len(it.effects) for it in schema.targets), default=0), codes.MAX_EFFECTS),
        ("nodes", sum(map(len, trees)), codes.MAX_NODES),
        ("leaf labels", sum(len(leaf.labels) for leaf in leaves), codes.MAX_LEAF_ENTRIES),
    ):
        if count > limit:
            return f"{count:,} {name}, where the limit is {limit:,}"

    parents = [rule.parent for rule in schema.births]
    types = [*parents, *(rule.child for rule in schema.births)]
    types += [index for target in schema.targets for index in target.types]
    masks = [*schema.type_sets, *(info.successors for info in schema.types)]
    if max(types, default=0) >= len(schema.types) or max(masks, default=0) >> len(schema.types):
        return "a type is unknown"
    if len({info.name for info in schema.types}) < len(schema.types):
        return "two types have one name"
    if not all(map(_is_sound_type, schema.types)):
        return "a category is unknown, or a type is malformed"
    actions = set(schema.actions)
    is_listed = all(set(info.actions) <= actions for info in schema.types)
    if not (is_listed and len(ACTIONS) <= len(actions) == len(schema.actions) <= MAX_ACTIONS):
        return "its actions are malformed"
    if not set(schema.custom_sensors) <= set(schema.resources):
        return "a sensor is unknown"
    if not _is_sound_history(schema):
        return "its history is malformed"
    rules = sorted(target.subject for target in schema.targets if target.stage == Stage.BIRTH)
    ends = bool(schema.targets) and schema.targets[-1].stage == Stage.ENDING
    matched = ends and len(trees) == len(schema.targets) and rules == list(range(len(parents)))
    if parents != sorted(parents) or not matched:
        return "its targets and trees do not match"
    if len(schema.summaries) != len(trees):
        return "its trees and rules do not match"
    for number, parts in enumerate(zip(schema.targets, trees, schema.summaries, strict=True)):
        target, tree, summary = parts

        def is_known(feature: Feature, target: Target = target) -> bool:
            return _is_known(schema, target, feature)

        labels = range(len(target.effects))
        tallied = {
            label for it in (*(r.decided for r in summary.rules), summary.totals) for label in it
        }
        sound = _is_sound_target(schema, target) and is_sound(tree, is_known, labels)
        if not (sound and is_complete(tree, summary, is_known) and tallied <= set(labels)):
            return f"tree {number} is malformed"
    return None


def _is_sound_history(schema: Schema) -> bool:
    """Tell whether it names the last resources, and each entry is followed by the next newer."""
    history = schema.history
    is_chained = all(
        it.ticks == 1 or history[place:][:1] == [EarlierAction(it.action, it.ticks - 1)]
        for place, it in enumerate(history, 1)
    )
    return is_chained and schema.resources == [*schema.shown_resources, *map(str, history)]


def _is_sound_type(info: ObjectType) -> bool:
    fits = len(info.counted) <= codes.COUNTERS and info.like is None and info.crowd >= 0
    return (
        fits and info.category in CATEGORIES and max(map(abs, (info.step, *info.size))) <= _LONGEST
    )


def _is_sound_target(schema: Schema, target: Target) -> bool:
    subjects = {Stage.BIRTH: len(schema.births), Stage.RESOURCE: 1 + len(schema.resources)}
    needs_types = target.stage not in (*subjects, Stage.ENDING)
    if bool(target.types) != needs_types or target.subject >= subjects.get(target.stage, 1):
        return False
    for effect in target.effects[1:]:
        has_goal = Change.TOWARD <= effect.change <= Change.PATH and effect.type == codes.AVATARS
        longest = _LONGEST if target.stage < Stage.RESOURCE else 2**31
        if (
            effect.change not in CHANGES[target.stage]
            or max(abs(effect.x), abs(effect.y)) > longest
        ):
            return False
        if max(abs(effect.kx), abs(effect.ky)) > 1 or not (
            has_goal or effect.type < len(schema.types)
        ):
            return False
    return target.effects[:1] == (NOTHING,)


def _is_known(schema: Schema, target: Target, feature: Feature) -> bool:
    """Tell whether a feature is of the grammar, and names only what the schema has."""
    raw = Raw.of(feature.raw)
    if not grammar.is_well_formed(raw) or not (raw.is_number or feature.bits):
        return False
    if raw.attribute in grammar.RESOURCES:
        return raw.among <= len(schema.resources)
    if raw.attribute == Attribute.EMPTIED_SETS and feature.bits >> 1 + len(schema.type_sets):
        return False
    if Attribute.SINCE_CONTACT <= raw.attribute <= Attribute.CONTACTS_2:
        return bool(schema.actor_types(target)) and raw.among == codes.ANYTHING
    is_set = codes.ANYTHING <= raw.among < codes.FIRST_SET + len(schema.type_sets)
    return raw.among < len(schema.types) or (is_set and raw.attribute < Attribute.BORN_SO_FAR)
