"""Judge features by counts alone: the contingency table of the labels over a Markov blanket.

For learners that are to owe nothing to a decision tree, this makes the many quick choices that come
before their tables.
"""

from typing import NamedTuple

from fml.models.core.table import Condition, Table
from fml.models.induction.candidates import Candidates
from fml.models.induction.markov_blanket import markov_blanket

_MOST_TESTS = 16


class Contingency(NamedTuple):
    tests: list[Condition]  # in the order in which they joined the blanket
    bits: float  # the description length of the labels, the cells and the tests


def contingency(table: Table) -> Contingency:
    """Return the tests that tell of a table's labels, by conditional mutual information."""
    candidates = Candidates(table)
    if candidates.kinds == 1 or not len(candidates.costs):
        return Contingency([], float(candidates.length(candidates.totals(candidates.everything))))
    blanket = markov_blanket(candidates, _MOST_TESTS)
    return Contingency(candidates.conditions(blanket), blanket.bits)
