"""Decision lists, in which the first rule that matches predicts: prune one, and make it a tree."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from fml.models.core.table import Condition, Leaf, Split, Tree
from fml.models.induction.cases import Cases, Premise, bits

MOST_RULES = 200
_MOST_SHARED_SPLITS = 1_500  # past these, the rest of the list is walked rule by rule

_Pending = tuple[tuple[int, tuple[Condition, ...]], ...]  # rules, with their open conditions


def finish(cases: Cases, premises: Sequence[Premise]) -> Tree:
    """Add the default rule, prune the list, and return it as a tree.

    A rule is dropped if passing its cases on to later rules costs less than the MDL penalty. Rules
    for the commonest label are tried first, so that it becomes the default. A rule's probabilities
    are those of the cases that reach it.
    """
    premises = [*premises, ()]
    covers = np.array([cases.cover(premise) for premise in premises])
    deciders = covers.argmax(axis=0)
    counts = np.array([cases.counts[deciders == rule].sum(axis=0) for rule in range(len(covers))])
    usual = counts.argmax(axis=1) == cases.frequencies.sum(axis=0).argmax()
    for rule in sorted(range(len(covers) - 1), key=lambda rule: (not usual[rule], -rule)) * 2:
        rows = np.flatnonzero(deciders == rule)
        successors = rule + 1 + covers[rule + 1 :, rows].argmax(axis=0)
        after = counts.copy()
        after[rule] = 0
        np.add.at(after, successors, cases.counts[rows])
        if bits(after).sum() - bits(counts).sum() < cases.mdl_penalty:
            deciders[rows], counts, covers[rule] = successors, after, False
    leaves = [cases.leaf(deciders == rule, premises[rule]) for rule in np.unique(deciders)]
    leaves[-1].premise = []  # no case gets past it
    return as_tree(leaves)


def as_tree(leaves: Sequence[Leaf]) -> Tree:
    """Return a tree that predicts as the list does, whose last rule must have no conditions.

    Equal subtrees are shared, and no path reads a test twice, so far as its size allows.
    """
    splits: list[tuple[Condition, int, int]] = []  # children first; a leaf is ~its number
    made: dict[_Pending, int] = {}

    def build(rules: _Pending) -> int:
        if not rules[0][1]:
            return ~rules[0][0]
        if rules not in made:
            uses = Counter(it.test for _, conditions in rules for it in conditions)
            test = max((it.test for it in rules[0][1]), key=uses.__getitem__)
            if len(splits) > _MOST_SHARED_SPLITS:
                return chain(rules)
            low, high = (build(_given(rules, it)) for it in (~test, test))
            made[rules] = add(test, low, high)
        return made[rules]

    def chain(rules: _Pending) -> int:
        """Go on as the whole list does from this rule, which all such branches can share."""
        node = ~(len(leaves) - 1)
        for number in range(len(leaves) - 2, rules[0][0] - 1, -1):
            if whole[number:] not in made:
                fallback, node = node, ~number
                for it in whole[number][1]:
                    node = add(it.test, *((fallback, node) if it.above else (node, fallback)))
                made[whole[number:]] = node
            node = made[whole[number:]]
        return node

    def add(test: Condition, low: int, high: int) -> int:
        if low != high:
            splits.append((test, low, high))
        return len(splits) - 1 if low != high else low

    def place(node: int) -> int:
        return len(splits) + ~node if node < 0 else len(splits) - 1 - node

    whole = tuple((number, tuple(leaf.premise or ())) for number, leaf in enumerate(leaves))
    root = build(whole)
    if root < 0:
        return [leaves[~root]]
    del splits[root + 1 :]
    nodes = [Split(it.feature, it.threshold, place(low), place(high)) for it, low, high in splits]
    return [*reversed(nodes), *leaves]


def _given(rules: _Pending, fact: Condition) -> _Pending:
    """Return the rules that can still match once a condition holds, with their open conditions."""
    left, denial = [], ~fact
    for number, conditions in rules:
        if denial not in conditions:
            left.append((number, tuple(it for it in conditions if it != fact)))
            if not left[-1][1]:
                break
    return tuple(left)
