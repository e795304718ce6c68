"""Carry knowledge bases over to more data, and revise them where the new cases surprise them."""

import numpy as np
from msgspec.structs import replace

from fml.models.core.table import Condition, Feature, Leaf, Tree, route
from fml.models.induction.knowledge_base import revise
from fml.models.induction.rule_lists import as_tree
from fml.models.objects.lessons import Rows
from fml.models.objects.schema import Schema, Target
from fml_datasets.dataset import Dataset

_MOST_NEW = 0.25  # of the cases; more may show a cause behind what looked like chance
_MOST_REVISIONS = 8  # of one base; they never generalise, so more call for a new extraction


class Reviser:
    """`data` is what the trees were fitted on. The new transitions come after it."""

    def __init__(self, schema: Schema, trees: list[Tree], data: Dataset) -> None:
        self._schema, self._trees = schema, dict(zip(schema.questions, trees, strict=True))
        self._first_new = sum(len(it.frames) for it in data.episodes if len(it))

    def __call__(self, schema: Schema, question: Target, rows: Rows) -> Tree | None:
        """Return None where a revision will not do, as when equal inputs got different answers."""
        rules = self._carried_over(schema, question)
        if not rules or not len(rows.labels):
            return None
        tree = as_tree(rules)
        tests = list(dict.fromkeys(it.test for rule in rules for it in rule.premise or ()))
        if any(test.feature.raw not in rows.readings for test in tests):
            return None
        tests = list(dict.fromkeys(tests + _finer_tests(tests, rows)))
        inputs = np.array([rows.holds(it) for it in tests], bool).reshape(-1, len(rows.labels)).T
        leaves = route(tree, rows.holds, len(rows.labels))
        wrong = rows.frames >= self._first_new
        if wrong.mean() > _MOST_NEW and any(len(rule.labels) > 1 for rule in rules):
            return None
        for index in np.unique(leaves):
            wrong[leaves == index] &= ~np.isin(
                rows.labels[leaves == index], _leaf(tree, index).labels
            )
        while wrong.any():
            case, label = inputs[wrong.argmax()], int(rows.labels[wrong.argmax()])
            same = (inputs == case).all(axis=1)
            revisions = sum(len(rule.premise or ()) == len(tests) for rule in rules)
            if (rows.labels[same] != label).any() or revisions >= _MOST_REVISIONS:
                return None
            stated = [test if met else ~test for test, met in zip(tests, case, strict=True)]
            rules, wrong = revise(rules, stated, label), wrong & ~same
        return _recounted(as_tree(rules), rows)

    def _carried_over(self, schema: Schema, question: Target) -> list[Leaf]:
        """Return copies of the old rules in the new numbering, if they still mean the same."""
        old = self._schema
        kinds = [[(it.name, it.role, it.frame, it.step) for it in s.types] for s in (old, schema)]
        if kinds[0] != kinds[1] or old.resources != schema.resources:
            return []
        if question.stage == "birth":
            birth = schema.births[question.subject]
            if birth not in old.births:
                return []
            question = replace(question, subject=old.births.index(birth))
        rules = [replace(it) for it in self._trees.get(question, ()) if isinstance(it, Leaf)]
        for rule in rules if question.stage in ("move", "push") else ():
            if any(old.moves[label] not in schema.moves for label in rule.labels):
                return []
            rule.labels = [schema.moves.index(old.moves[label]) for label in rule.labels]
        return rules


def _finer_tests(tests: list[Condition], rows: Rows) -> list[Condition]:
    """A complete input names each thing that the base's probes read, not only sets of them."""
    finer = []
    for probe in dict.fromkeys(test.feature.raw for test in tests if test.feature.bits):
        seen = int(np.bitwise_or.reduce(rows.readings[probe]))
        bits = [1 << bit for bit in range(seen.bit_length()) if seen >> bit & 1]
        finer += [Condition(Feature(probe, bit)) for bit in bits]
    return finer


def _leaf(tree: Tree, index: int) -> Leaf:
    leaf = tree[index]
    assert isinstance(leaf, Leaf)
    return leaf


def _recounted(tree: Tree, rows: Rows) -> Tree:
    """Count each rule's cases again, and the chances of the answers that it has."""
    leaves = route(tree, rows.holds, len(rows.labels))
    for index in np.unique(leaves):
        leaf, own = _leaf(tree, index), rows.labels[leaves == index]
        counts = {it: float((own == it).sum() * rows.thinning.get(it, 1)) for it in leaf.labels}
        if total := sum(counts.values()):
            leaf.labels = sorted(filter(counts.get, counts), key=lambda label: -counts[label])
            leaf.probabilities, leaf.cases = [counts[label] / total for label in leaf.labels], total
    return tree
