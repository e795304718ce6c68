"""Update knowledge bases with more data by revision, in place of a new extraction.

For each new row that the old rules get wrong, a rule is added whose premise is that row's complete
input: see `fml.models.induction.knowledge_base.revise`.
"""

import numpy as np
from msgspec.structs import replace

from fml.models.core.protocols import Dynamics
from fml.models.core.table import Condition, Feature, Leaf, Tree, leaves_of, route
from fml.models.induction.knowledge_base import revise
from fml.models.induction.rule_lists import as_tree
from fml.models.objects.compiled.codes import Attribute, Stage
from fml.models.objects.grammar import Raw
from fml.models.objects.masks import single_bits, union_of
from fml.models.objects.replay import TargetData
from fml.models.objects.schema import Schema, Target

_MOST_NEW = 0.25  # of the cases; more may show a cause behind what looked random
_MOST_REVISIONS = 8  # of one base; they never generalise, so more call for a new extraction


class Reviser:
    """Revises the trees of an earlier fit. The new transitions come after that fit's data."""

    def __init__(self, earlier: Dynamics) -> None:
        self._schema: Schema = earlier.schema
        self._trees = {
            (target.stage, target.types, target.subject): (target, tree)
            for target, tree in zip(self._schema.targets, earlier.trees, strict=True)
        }
        self._first_new = sum(len(it.frames) for it in earlier.data.episodes if len(it))

    def __call__(self, schema: Schema, target: Target, rows: TargetData) -> Tree | None:
        """Return a target's revised tree, or None if revising will not do.

        That is so when equal inputs got different labels, or when much is new.
        """
        rules = self._carried_over(schema, target)
        if not rules or not len(rows.labels):
            return None
        tree = as_tree(rules)
        tests = list(dict.fromkeys(it.test for rule in rules for it in rule.premise or ()))
        if any(test.feature.raw not in rows.raws for test in tests):
            return None
        tests = list(dict.fromkeys(tests + _finer_tests(tests, rows)))
        inputs = np.array([rows.holds(it) for it in tests], bool).reshape(-1, len(rows.labels)).T
        leaves = route(tree, rows.holds, len(rows.labels))
        wrong = rows.frames >= self._first_new
        if wrong.mean() > _MOST_NEW and any(len(rule.labels) > 1 for rule in rules):
            return None
        for index, leaf in leaves_of(tree).items():
            in_leaf = leaves == index
            wrong[in_leaf] &= ~np.isin(rows.labels[in_leaf], leaf.labels)
        while wrong.any():
            case, label = inputs[wrong.argmax()], int(rows.labels[wrong.argmax()])
            same = (inputs == case).all(axis=1)
            revisions = sum(len(rule.premise or ()) == len(tests) for rule in rules)
            if (rows.labels[same] != label).any() or revisions >= _MOST_REVISIONS:
                return None
            stated = [test if met else ~test for test, met in zip(tests, case, strict=True)]
            rules, wrong = revise(rules, stated, label), wrong & ~same
        return rows.recount(as_tree(rules))

    def _carried_over(self, schema: Schema, target: Target) -> list[Leaf]:
        """Return copies of the old rules in the new numbering, if they still mean the same."""
        old = self._schema
        described = [
            ([(it.name, it.role, it.frame, it.step) for it in s.types], s.resources, s.type_sets)
            for s in (old, schema)
        ]
        subject = target.subject
        if target.stage == Stage.BIRTH:
            birth = schema.births[subject]
            subject = old.births.index(birth) if birth in old.births else -1
        earlier = self._trees.get((target.stage, target.types, subject))
        if described[0] != described[1] or old.custom_levels != schema.custom_levels or not earlier:
            return []
        rules = [replace(it) for it in earlier[1] if isinstance(it, Leaf)]
        for rule in rules:
            effects = [earlier[0].effects[label] for label in rule.labels]
            raws = [Raw.of(it.feature.raw).attribute for it in rule.premise or ()]
            counts = any(Attribute.SINCE_CONTACT <= it <= Attribute.CONTACTS_2 for it in raws)
            if counts or not set(effects) <= set(target.effects):
                return []
            rule.labels = [target.effects.index(effect) for effect in effects]
        return rules


def _finer_tests(tests: list[Condition], rows: TargetData) -> list[Condition]:
    """Return a test for each single member seen in the masks that `tests` read."""
    masks = dict.fromkeys(
        test.feature.raw for test in tests if not Raw.of(test.feature.raw).is_number
    )
    seen = {raw: single_bits(union_of(rows[raw])) for raw in masks}
    return [Condition(Feature(raw, bit)) for raw, bits in seen.items() for bit in bits]
