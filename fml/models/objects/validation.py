"""Check a fitted model before compiled code, which trusts every index, sees it."""

from collections import Counter

from fml.models.core.rule_summary import is_complete
from fml.models.core.table import Feature, Leaf, Tree, is_sound
from fml.models.objects.compiled import codes
from fml.models.objects.compiled.codes import RawFeature, argument_of, base_of
from fml.models.objects.schema import Schema, Target
from fml_engine.contract.compiled.header import LOSS, WIN
from fml_engine.contract.observation import CATEGORIES

_READABLE = set(RawFeature) - {RawFeature.LEAF}


def first_problem(schema: Schema, trees: list[Tree]) -> str | None:
    """Return what is wrong with a model, in words for a message, or None."""
    leaves = [node for tree in trees for node in tree if isinstance(node, Leaf)]
    parents = [rule.parent for rule in schema.births]
    most_children = max(Counter(parents).values(), default=0)
    for name, count, limit in (
        ("types", len(schema.types), codes.MAX_TYPES),
        ("resources", len(schema.resources), codes.TYPE_SLOTS - 1),
        ("moves", len(schema.moves), codes.MAX_MOVES),
        ("birth rules", len(schema.births), codes.MAX_BIRTH_RULES),
        ("children of a type", most_children, codes.MAX_RULES_PER_PARENT),
        ("targets", len(schema.targets), codes.MAX_TARGETS - 1),
        ("nodes", sum(map(len, trees)), codes.MAX_NODES),
        ("leaf labels", sum(len(leaf.labels) for leaf in leaves), codes.MAX_LEAF_ENTRIES),
    ):
        if count > limit:
            return f"{count:,} {name}, where the limit is {limit:,}"

    types = [*parents, *(rule.child for rule in schema.births)]
    types += [move.onto for move in schema.moves]
    types += [index for target in schema.targets for index in target.types]
    types += [reward.subject for reward in schema.rewards]
    if max(types, default=0) >= len(schema.types):
        return "a type is unknown"
    if any(reward.other > codes.MAX_TYPES for reward in schema.rewards):
        return "a reward is for an unknown type"
    if len({info.name for info in schema.types}) < len(schema.types):
        return "two types have one name"
    if any(info.category not in CATEGORIES for info in schema.types):
        return "a category is unknown"
    listed = set(schema.targets)
    needed = {Target("ending"), *(Target("birth", (), rule) for rule in range(len(parents)))}
    if parents != sorted(parents) or len(trees) != len(schema.targets) or not needed <= listed:
        return "its targets and trees do not match"
    if len(schema.summaries) != len(trees):
        return "its trees and rules do not match"
    for number, parts in enumerate(zip(schema.targets, trees, schema.summaries, strict=True)):
        target, tree, summary = parts
        if not _is_sound(schema, target, tree) or not is_complete(tree, summary, _is_known):
            return f"tree {number} is malformed"
    return None


def _is_known(feature: Feature) -> bool:
    return base_of(feature.raw) in _READABLE and argument_of(feature.raw) < codes.TYPE_SLOTS


def _is_sound(schema: Schema, target: Target, tree: Tree) -> bool:
    subjects = {"birth": len(schema.births), "stock": 1 + len(schema.resources)}
    labels = {
        "move": range(len(schema.moves)),
        "push": range(len(schema.moves)),
        "carry": range(1 + len(schema.types)),
        "turn": range(len(codes.Turn)),
        "birth": range(2),
        "fate": range(codes.BECOME + len(schema.types)),
        "stock": range(-(2**31), 2**31),
        "ending": range(LOSS, WIN + 1),
    }[target.stage]
    if not target.types and target.stage not in ("birth", "stock", "ending"):
        return False
    return is_sound(tree, _is_known, labels) and target.subject < subjects.get(target.stage, 1)
