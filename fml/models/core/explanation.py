"""What `model.explain()` returns: rules as sentences, as rows of a table, and as a graph."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple, Self

from fml.models.core.rule_summary import Tally

if TYPE_CHECKING:
    import pandas as pd

Graph = dict[str, list[str]]
"""For each target, the names of the features that its tree reads."""


class Statement(NamedTuple):
    """One rule in words. Its effect came in `hits` of the `cases` that met its conditions."""

    subject: str
    effect: str
    conditions: str
    hits: int
    cases: int
    idle: bool = False  # it says that nothing happens

    @property
    def row(self) -> "Row":
        return Row(self.subject, self.conditions, self.effect, self.hits, self.cases)

    def __str__(self) -> str:
        words = f"{self.subject}: {self.effect} {self.conditions}".strip()
        return f"{words} ({self.hits:,} of {self.cases:,})" if self.cases else f"{words} (assumed)"


class Row(NamedTuple):
    """One effect of one rule, with the measures of an association rule."""

    subject: str
    conditions: str
    effect: str
    hits: int
    cases: int
    support: float | None = None  # P(conditions and effect)
    confidence: float | None = None  # P(effect | conditions)
    lift: float | None = None  # confidence / P(effect)
    idle: bool = False


class Explanation(str):
    """The rules as text, one on a line. Those that say that nothing happens are left out."""

    rows: list[Row]
    graph: Graph

    def __new__(cls, lines: list[str], rows: list[Row], graph: Graph) -> Self:
        self = super().__new__(cls, "\n".join(map(_printable, lines)))
        self.rows, self.graph = rows, graph
        return self

    def __getnewargs__(self) -> tuple[list[str], list[Row], Graph]:  # type: ignore[override]
        return self.splitlines(), self.rows, self.graph

    def __repr__(self) -> str:
        return str(self)

    def to_frame(self, *, idle: bool = False) -> "pd.DataFrame":
        """Return a row for each rule and effect; with `idle`, also for "nothing happens"."""
        import pandas as pd

        columns, rows = Row._fields[:-1], [it[:-1] for it in self.rows if idle or not it.idle]
        return pd.DataFrame(rows, columns=columns).astype(dict.fromkeys(columns[-3:], float))

    def to_dot(self) -> str:
        """Return the dependency graph, from features to what they predict, for Graphviz."""
        graph = self.graph
        lines = [f"{_quoted(target)} [shape=box];" for target in graph]
        lines += [f"{_quoted(it)} -> {_quoted(node)};" for node in graph for it in graph[node]]
        return "\n  ".join(["digraph model {", "rankdir=LR;", *lines]) + "\n}\n"


def rows_of(stated: Statement, effects: dict[int, str], decided: Tally, totals: Tally) -> list[Row]:
    """Return a row for each label of a tree's rule.

    By label, `effects` has the words, `decided` the rule's cases and `totals` the tree's.
    """
    rows, total = [], sum(totals.values())
    for label, effect in effects.items():
        count = decided.get(label, 0)
        row = stated.row._replace(effect=effect, hits=round(count), idle=not label)
        if stated.cases and totals.get(label):
            confidence = count / sum(decided.values())
            lift = confidence * total / totals[label]
            row = row._replace(support=count / total, confidence=confidence, lift=lift)
        rows.append(row)
    return rows


def listed(words: Iterable[str], last: str = "or") -> str:
    """Join words as in "a, b or c", leaving out repeats."""
    *others, final = list(dict.fromkeys(words)) or ["nothing"]
    return f"{', '.join(others)} {last} {final}" if others else final


def in_percent(probability: float) -> str:
    """Return a suffix for an effect, such as " (25%)"."""
    if probability < 5e-4:
        return " (rarely)"
    return f" ({100 * probability:.{1 if probability < 0.1 else 0}f}%)"


def _printable(text: str) -> str:
    return "".join(sign if sign.isprintable() else "?" for sign in text)


def _quoted(text: str) -> str:
    escaped = " ".join(text.split()).replace("\\", "\\\\").replace('"', '\\"')
    return f'"{escaped}"'
