"""The dependency analysis (Dockhorn and Kruse, 2018): the features that a target depends on.

It ignores the table's groups, and so all knowledge of what the features mean. A greedy tree picks
among all of them, and backward elimination drops each one that does not shorten the description.
Then pairs are added that are informative only together.
"""

from fml.models.core.table import Table, Tree, route
from fml.models.induction.cart import grow_on
from fml.models.induction.feature_selection import Choice, FeatureSelector
from fml.models.induction.pairs import paired_tests


def analyse(table: Table) -> Tree:
    """Return a tree on the features that the labels depend on."""
    selector = FeatureSelector(table)
    choice = selector.describe(list(range(len(table.features))))
    for column in reversed(choice.needed):
        if column in choice.needed:
            without = selector.describe([it for it in choice.needed if it != column])
            choice = choice if choice.beats(without) else without
    tree = grow_on(selector, choice._replace(candidates=choice.needed))
    leaves = route(tree, table.holds, len(table.labels))
    paired = [table.features.index(test.feature) for test in paired_tests(table, leaves)]
    if not paired:
        return tree
    columns = list(dict.fromkeys(choice.needed + paired))
    return grow_on(selector, Choice(columns, columns, 0.0, 4 * choice.leaves), least_bits=0.0)
