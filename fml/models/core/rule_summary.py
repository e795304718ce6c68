"""Restate a tree as short rules that stand alone, with the training cases behind each.

Each leaf gives a rule. A condition is dropped if the rule then covers no further training case with
another prediction, and a rule is merged into one with the same prediction that covers all its
cases. In a decision list, the earlier rules that overlap become exceptions.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cache, reduce
from operator import and_

import msgspec
import numpy as np

from fml.models.core import table
from fml.models.core.table import Condition, Count, Feature, Holds, Integers, Leaf, Split, Tree

Tally = dict[table.Int32, table.Amount]  # cases by label


class Rule(msgspec.Struct, array_like=True):
    leaves: list[Count]  # that it stands for; the first has its prediction
    conditions: list[Condition]
    exceptions: list[list[Condition]]
    decided: Tally  # where the conditions held, and no exception did


class RuleSummary(msgspec.Struct):
    rules: list[Rule]
    totals: Tally  # of all cases
    shares: list[table.Share]  # of the cases that pass each of the tree's tests
    seen: dict[Count, int]  # by raw feature: the bits that it ever had


def summarise(
    tree: Tree, holds: Holds, labels: Integers, cases: np.ndarray | None, seen: dict[int, int]
) -> RuleSummary:
    """Return the rules of a tree on its training rows, each of which stands for some `cases`.

    Sets of cases are the bits of integers.
    """
    everything = (1 << len(labels)) - 1
    distinct, codes = np.unique(labels, return_inverse=True)

    @cache
    def passing(condition: Condition) -> int:
        return _as_set(holds(condition)) if condition.above else everything ^ passing(~condition)

    def cover(conditions: Iterable[Condition]) -> int:
        return reduce(and_, map(passing, conditions), everything)

    def tally(rows: int) -> Tally:
        packed = np.frombuffer(rows.to_bytes(-(-len(labels) // 8), "little"), np.uint8)
        marks = np.unpackbits(packed, count=len(labels), bitorder="little").view(bool)
        counts = np.bincount(codes[marks], None if cases is None else cases[marks], len(distinct))
        return {int(label): float(n) for label, n in zip(distinct, counts, strict=True) if n}

    reached, premises = [everything] + [0] * (len(tree) - 1), {0: list[Condition]()}
    alike = defaultdict[int, int](int)  # the cases that get each prediction
    for index, node in enumerate(tree):
        if isinstance(node, Split):
            for child, condition in ((node.low, ~node.test), (node.high, node.test)):
                reached[child] |= reached[index] & passing(condition)
                premises[child] = [*premises.get(index, ()), condition]
        else:
            premises[index] = premises[index] if node.premise is None else node.premise
            alike[_prediction(index, node)] |= reached[index]

    leaves = table.leaves_of(tree)
    rules: list[tuple[int, int, Rule]] = []  # with its prediction and the cases that it decides
    for index, leaf in leaves.items():
        prediction, conditions = _prediction(index, leaf), list(premises[index])
        others = everything & ~alike[prediction]
        earlier = [it for it in leaves if it < index] if leaf.premise is not None else []
        while True:  # an exception of one condition is said as its negation
            overlap = others & cover(conditions)
            rivals = [premises[other] for other in earlier if reached[other] & overlap]
            exceptions = [[it for it in rival if it not in conditions] for rival in rivals]
            if not (single := next((it for it in exceptions if len(it) == 1), None)):
                break
            conditions.append(~single[0])
        intruders = others & cover(conditions)
        for condition in sorted(conditions, key=lambda it: it.above) if reached[index] else ():
            fewer = [it for it in conditions if it != condition]
            conditions = fewer if others & cover(fewer) == intruders else conditions
        decided = cover(conditions) & ~others
        rules.append((prediction, decided, Rule([index], conditions, exceptions, tally(decided))))

    kept: list[tuple[int, int, Rule]] = []
    for prediction, rows, rule in sorted(rules, key=lambda it: -it[1].bit_count()):
        wider = (it[2] for it in kept if rows and it[0] == prediction and not rows & ~it[1])
        if host := next(wider, None):
            host.leaves += rule.leaves
        else:
            kept.append((prediction, rows, rule))
    totals = tally(everything)
    total = sum(totals.values()) or 1
    shares = [min(1.0, sum(tally(passing(it)).values()) / total) for it in table.tests_of(tree)]
    return RuleSummary([rule for *_, rule in kept], totals, shares, seen)


def is_complete(tree: Tree, summary: RuleSummary, is_known: Callable[[Feature], bool]) -> bool:
    """Tell whether each leaf has one rule, and all conditions are on known features."""
    leaves = table.leaves_of(tree)
    premises = [it for rule in summary.rules for it in (rule.conditions, *rule.exceptions)]
    premises += [leaf.premise or [] for leaf in leaves.values()]
    return (
        sorted(leaf for rule in summary.rules for leaf in rule.leaves) == list(leaves)
        and all(rule.leaves for rule in summary.rules)
        and all(is_known(it.feature) for premise in premises for it in premise)
        and len(summary.shares) == len(table.tests_of(tree))
        and not leaves[len(tree) - 1].premise
    )


def _prediction(index: int, leaf: Leaf) -> int:
    """Return a key that is equal for leaves that are certain of one label, and else unique."""
    return leaf.labels[0] if len(leaf.labels) == 1 else 2**32 + index


def _as_set(marks: np.ndarray) -> int:
    return int.from_bytes(np.packbits(marks, bitorder="little").tobytes(), "little")
