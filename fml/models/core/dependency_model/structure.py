"""Choose the edges: those that the model has, and then those among the sensors, by hill climbing.

Variables are numbers, and an edge always leads to a higher one. An edge is refused if it would make
a table too large, be it a conditional table or one that variable elimination computes.
"""

import math
from itertools import zip_longest

import numpy as np
from scipy.special import xlogy

from fml.models.core.table import Array

_MOST_CELLS = 2**16  # of a conditional table
_MOST_COUNTED_CELLS = 2**13  # of one that gets a learned parent
_MOST_ELIMINATED_CELLS = 2**20
_BITS_PER_CELL = 4.0  # that was seen
_SPOUSE_BITS = 1.0  # in its place, for a parent that shares a child
_SHORTLIST = 16  # candidates, which the best single parents are
_SCREENED_VALUES = 2**27  # that are counted to find all shortlists, about


class Structure:
    """A directed acyclic graph, and the triangulation that eliminating from the last one gives."""

    def __init__(self, codes: Array, sizes: list[int]) -> None:
        """`codes` is [variables, steps], and `sizes` has each one's number of states."""
        self.parents: list[list[int]] = [[] for _ in sizes]
        self._codes, self._sizes = codes, sizes
        self._earlier_neighbours = [set[int]() for _ in sizes]

    def require(self, wanted: list[list[int]]) -> list[tuple[int, int]]:
        """Add each variable's first parent, then its second, and so on. Return the refused."""
        return [
            (parent, child)
            for parents in zip_longest(*wanted)
            for child, parent in enumerate(parents)
            if parent is not None and not self._add(parent, child, _MOST_CELLS)
        ]

    def ranked(self, candidates: list[int], child: int) -> list[int]:
        """Sort candidates by what each alone tells of a variable; of equals the latest is first."""
        return sorted(candidates, key=lambda it: (self._bits([it], child), -it))

    def join_spouses(self, child: int) -> None:
        """Make parents of the earlier variables with which it shares a child, if they tell of it.

        That child's frequencies are right only if the joint distribution of its parents is.
        """
        parents = self.parents[child]
        spouses = {it for others in self.parents if child in others for it in others if it < child}
        family = list(parents)
        for it in self.ranked(sorted(spouses - set(parents)), child):
            family += [it] if self._cells({*family, it, child}) <= _MOST_CELLS else []
        for it in reversed(family[len(parents) :]):
            fewer = [other for other in family if other != it]
            if self._bits(fewer, child, _SPOUSE_BITS) <= self._bits(family, child, _SPOUSE_BITS):
                family = fewer
        for it in family[len(parents) :]:
            self._add(it, child, _MOST_CELLS)

    def climb(self, child: int) -> None:
        """Add the parent that shortens the description most, for as long as any does."""
        parents, edge_bits = self.parents[child], math.log2(1 + child)
        candidates = [it for it in self._shortlist(child) if it not in parents]
        while candidates:
            least, latest = min((self._bits([*parents, it], child), -it) for it in candidates)
            if least + edge_bits >= self._bits(parents, child):
                return
            candidates.remove(-latest)
            self._add(-latest, child, _MOST_COUNTED_CELLS)

    def _shortlist(self, child: int) -> list[int]:
        """Return the earlier variables that share most information with one, on some steps."""
        if child <= _SHORTLIST:
            return list(range(child))
        stride = 1 + self._codes.size * len(self._sizes) // (2 * _SCREENED_VALUES)
        codes, size = self._codes[: child + 1, ::stride], self._sizes[child]
        firsts = np.cumsum([0, *self._sizes[:child]])
        cells = (codes[:child] + firsts[:-1, None]) * size + codes[child]
        counts = np.bincount(cells.ravel(), minlength=firsts[-1] * size).reshape(-1, size)
        bits = np.add.reduceat(_entropies(counts), firsts[:-1]).round(6)
        return sorted(range(child), key=lambda it: (bits[it], -it))[:_SHORTLIST]

    def _bits(self, parents: list[int], child: int, per_cell: float = _BITS_PER_CELL) -> float:
        """Return the description length of a variable and of the seen cells of its table."""
        counts = counts_of(self._codes, self._sizes, [*parents, child])
        counts = counts.reshape(-1, self._sizes[child])
        counts = counts[counts.any(axis=1)]
        return round(float(_entropies(counts).sum() + per_cell * (counts > 0).sum()), 6)

    def _add(self, parent: int, child: int, most_cells: int) -> bool:
        clique, grown = {*self.parents[child], parent, child}, {}
        if self._cells(clique) > most_cells:
            return False
        while len(clique) > 1:
            last = max(clique)
            clique = grown[last] = self._earlier_neighbours[last] | clique - {last}
            if clique == self._earlier_neighbours[last]:
                break
            if self._cells({last, *clique}) > _MOST_ELIMINATED_CELLS:
                return False
        for variable, neighbours in grown.items():
            self._earlier_neighbours[variable] = neighbours
        self.parents[child].append(parent)
        return True

    def _cells(self, variables: set[int]) -> int:
        return math.prod(self._sizes[it] for it in variables)


def counts_of(codes: Array, sizes: list[int], variables: list[int]) -> Array:
    """Return the steps with each combination of some variables' states, an axis for each."""
    shape = [sizes[it] for it in variables]
    cells = np.ravel_multi_index(tuple(codes[variables]), shape)
    return np.bincount(cells, minlength=math.prod(shape)).reshape(shape)


def _entropies(counts: Array) -> Array:
    """Return [rows]: the bits to state the cases of each row, given its frequencies."""
    totals = counts.sum(axis=1)
    return np.asarray((xlogy(totals, totals) - xlogy(counts, counts).sum(axis=1)) / math.log(2))
