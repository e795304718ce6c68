"""Learn one node of a two-slice Bayesian network (Dockhorn and Kruse, 2018).

The candidate parents are binary tests on the state and the action. `markov_blanket` narrows them
down to a few, and pgmpy chooses among those, by hill climbing on a structure score or by the PC
algorithm with chi-square tests. The conditional probability table is then estimated by maximum
likelihood, and stored as a tree.
"""

from collections.abc import Iterable
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from pgmpy.causal_discovery import PC, ExpertKnowledge, HillClimbSearch
from pgmpy.ci_tests import ChiSquare
from pgmpy.structure_score import BaseStructureScore

from fml.models.core.table import Split, Table, Tree
from fml.models.induction.candidates import select_cases
from fml.models.induction.cases import Cases, Reals, bits, bits_saved
from fml.models.induction.markov_blanket import markov_blanket
from fml.models.induction.pairs import paired_tests

_TARGET = "target"
_RARE = 30  # cases; an effect with more is for the search to find
_BITS_PER_PARAMETER = 4.0


def learn_network_node(table: Table, search: str, most: int) -> Tree:
    """Return the target's conditional table, with parents among up to `most` tests."""
    blanket = select_cases(table, markov_blanket, most)
    paired = paired_tests(table, blanket.rows)[:most]
    cases = Cases.of(table, list(dict.fromkeys(paired + blanket.tests))[:most])
    parents = list(range(len(paired)))
    if cases.tests and len(cases.labels) > 1:
        chosen = search_by_pc(cases) if search == "pc" else search_by_climbing(cases, parents)
        parents = _with_rare_effects(cases, sorted({*parents, *chosen}))
    return _as_tree(Cases.of(table, [cases.tests[parent] for parent in parents]))


def _configurations(cases: Cases, parents: Iterable[int]) -> tuple[np.ndarray, Reals]:
    """Return each row's combination of the parents, and the counts of those that were seen."""
    columns = list(parents)
    keys = cases.passes[:, columns] @ 2 ** np.arange(len(columns))
    distinct, numbers = np.unique(keys, return_inverse=True)
    counts = np.zeros((len(distinct), len(cases.labels)))
    np.add.at(counts, numbers, cases.counts)
    return numbers, counts


class _SparseScore(BaseStructureScore):  # type: ignore[misc]
    """The structure score `-(sum over rows of n * H(label) + 4 k)`, in bits.

    The rows are those of the conditional table. BIC is the same with `k/2 log2 N` for all of its k
    parameters. Here k counts only the cells that were seen, since most combinations never occur.
    """

    def __init__(self, data: pd.DataFrame, cases: Cases) -> None:
        super().__init__(data)
        self.cases = cases

    def _local_score(self, variable: str, parents: tuple[str, ...]) -> float:
        places = sorted(map(int, parents))
        counts = _configurations(self.cases, places)[1]
        length = float(bits(counts).sum()) + _BITS_PER_PARAMETER * int(np.count_nonzero(counts))
        # pgmpy breaks ties in the order of a set, so there may be none.
        return -round(length, 3) - 1e-4 * sum(2.0 ** (place - 20) + 1e-3 for place in places)


def _frame(cases: Cases, rows: np.ndarray, labels: np.ndarray) -> pd.DataFrame:
    frame = pd.DataFrame(cases.passes[rows].astype(int)).rename(columns=str)
    return frame.assign(**{_TARGET: labels}).astype("category")


def _edges(parents: Iterable[int]) -> list[tuple[str, str]]:
    return [(str(parent), _TARGET) for parent in parents]


def search_by_climbing(cases: Cases, required: Iterable[int] = ()) -> list[int]:
    """Return the tests that hill climbing makes parents of the target."""
    frame = _frame(cases, *np.nonzero(cases.counts))
    allowed = _edges(range(len(cases.tests)))
    search: Any = HillClimbSearch(
        scoring_method=_SparseScore(frame, cases),
        expert_knowledge=ExpertKnowledge(search_space=allowed, required_edges=_edges(required)),
        tabu_length=0,
        return_type="dag",
        show_progress=False,
    )
    return sorted(int(name) for name in search.fit(frame).causal_graph_.predecessors(_TARGET))


def search_by_pc(cases: Cases) -> list[int]:
    """Return the tests that PC leaves adjacent to the target.

    The original variant removes one edge at a time, so of two equivalent parents one stays.
    """
    rows, labels = np.nonzero(cases.counts)
    repeats = np.ceil(cases.counts[rows, labels]).astype(int)
    frame = _frame(cases, rows.repeat(repeats), labels.repeat(repeats))
    chi_square = ChiSquare(frame)

    def independent(x: str, y: str, given: Iterable[str], significance_level: float) -> bool:
        if _TARGET not in (x, y):  # the tests are the network's roots
            return True
        # Where the given variables decide x or y, there is no p-value and nothing left to tell.
        return bool(chi_square(x, y, tuple(given), significance_level) or chi_square.dof_ == 0)

    # An enforced one-way `search_space` would forbid each edge's reverse, and so the edge too.
    search: Any = PC(variant="orig", ci_test=independent, max_cond_vars=2, show_progress=False)
    return sorted(int(name) for name in search.fit(frame).skeleton_.neighbors(_TARGET))


def _with_rare_effects(cases: Cases, parents: list[int]) -> list[int]:
    """Add each parent, or pair, that isolates a rare certain effect, which both searches miss."""
    old, before = _configurations(cases, parents)
    others = [it for it in range(len(cases.tests)) if it not in parents]
    for size in (1, 2):
        gains = {}
        for added in combinations(others, size):
            new, after = _configurations(cases, [*parents, *added])
            wider = np.zeros_like(after)
            wider[new] = before[old]
            gain = bits_saved(after, wider)
            certain = np.count_nonzero(after, axis=1) == 1
            isolated = after[:, ~after[~certain].any(axis=0)].any(axis=1)  # in all their cases
            rare = after.sum(axis=1) <= _RARE
            together = gain[isolated].sum() if rare[isolated].all() else 0.0
            gains[added] = gain[rare & (certain | cases.deterministic)].max(initial=together)
        if gains and gains[best := max(gains, key=gains.__getitem__)] > size * cases.mdl_penalty:
            return _with_rare_effects(cases, [*parents, *best])
    return parents


def _as_tree(cases: Cases) -> Tree:
    """Store the table with the most informative parent first, and rows that are alike as one.

    A parent is skipped where only one of its values was seen. That is the back-off: a new
    combination gets the row of the seen one that agrees with it in the most informative parents.
    """
    tree: Tree = []

    def add(rows: np.ndarray) -> int:
        index, passes, counts = len(tree), cases.passes[rows], cases.counts[rows]
        tree.append(cases.leaf(rows))
        high, total = passes.T @ counts, counts.sum(axis=0)
        if len(rows) > 1 and np.count_nonzero(total) > 1:
            left = np.round(bits(high) + bits(np.maximum(total - high, 0)), 6)
            parent = int(np.where(passes.any(0) & ~passes.all(0), left, np.inf).argmin())
            test, above = cases.tests[parent], passes[:, parent]
            tree[index] = Split(test.feature, test.threshold, add(rows[~above]), add(rows[above]))
        return index

    add(np.arange(len(cases.passes)))
    return tree
