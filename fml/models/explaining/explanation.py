"""What `model.explain()` returns."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple, Self

from fml.models.core.rule_summary import Tally
from fml.models.core.table import Leaf, Tree
from fml.models.explaining import effects
from fml.models.explaining.graphs import Graph, as_dot, dependencies
from fml.models.explaining.statements import Statement, ranked_rules
from fml.models.objects.schema import Schema, Target
from fml_engine.contract.compiled.header import WIN

if TYPE_CHECKING:
    import pandas as pd


class Row(NamedTuple):
    subject: str
    conditions: str
    effect: str
    hits: int
    cases: int
    support: float | None = None
    confidence: float | None = None
    lift: float | None = None
    idle: bool = False


class Explanation(str):
    """The rules as text, one on a line. Those that say that nothing happens are left out."""

    _rows: list[Row]
    _graph: Graph

    def __new__(cls, lines: list[str], rows: list[Row], graph: Graph) -> Self:
        self = super().__new__(cls, "\n".join(map(_printable, lines)))
        self._rows, self._graph = rows, graph
        return self

    def __getnewargs__(self) -> tuple[list[str], list[Row], Graph]:  # type: ignore[override]
        return self.splitlines(), self._rows, self._graph

    def __repr__(self) -> str:
        return str(self)

    def to_frame(self, *, idle: bool = False) -> "pd.DataFrame":
        """Return a row for each rule and effect; with `idle`, also for "nothing happens"."""
        import pandas as pd

        columns, rows = Row._fields[:-1], [it[:-1] for it in self._rows if idle or not it.idle]
        return pd.DataFrame(rows, columns=columns).astype(dict.fromkeys(columns[-3:], float))

    def to_dot(self) -> str:
        """Return the dependency graph, from sensors to what they predict, for Graphviz."""
        return as_dot(self._graph)


def rows_of(
    it: Statement,
    words: Mapping[int, str] | None = None,
    decided: Tally | None = None,
    totals: Tally | None = None,
) -> list[Row]:
    """`words` has the effect of each label, for a statement that is a rule of a tree."""
    if words is None or decided is None or totals is None:
        return [Row(it.subject, it.conditions, it.effect, it.hits, it.cases)]
    rows = []
    for label, effect in words.items():
        hits, total = decided.get(label, 0), sum(totals.values())
        row = Row(it.subject, it.conditions, effect, round(hits), it.cases, idle=not label)
        if it.cases and totals.get(label):
            confidence = hits / sum(decided.values())
            lift = confidence * total / totals[label]
            row = row._replace(support=hits / total, confidence=confidence, lift=lift)
        rows.append(row)
    return rows


def explain(schema: Schema, trees: list[Tree]) -> Explanation:
    """Of an object model."""
    rules, rows = ranked_rules(schema, trees), []
    lines = [str(it) for it, _, _ in rules if not it.idle]
    if WIN not in schema.accounts[schema.questions.index(Target("ending"))].totals:
        lines.insert(0, "game: was never won in training, so the way to win is unknown")
    for it, number, rule in rules:
        if rule is None:
            rows += rows_of(it)
            continue
        leaf, question = trees[number][rule.leaves[0]], schema.questions[number]
        assert isinstance(leaf, Leaf)
        words = {label: effects.effect(schema, question, label) for label in leaf.labels}
        rows += rows_of(it, words, rule.decided, schema.accounts[number].totals)
    return Explanation(lines, rows, dependencies(schema, trees))


def _printable(text: str) -> str:
    return "".join(sign if sign.isprintable() else "?" for sign in text)
