"""Grow a decision tree of small description length, by the method that suits the table."""

from fml.models.core.table import Table, Tree
from fml.models.induction.tree_search import TreeSearch


def grow(table: Table) -> Tree:
    """Search among single tests, or select among the table's groups of features if it has any."""
    if not table.groups:
        return TreeSearch(table).grow(table.labels)[0]
    from fml.models.induction.cart import grow_by_groups  # loads scikit-learn

    return grow_by_groups(table)
