"""What `model.explain()` returns."""

from typing import TYPE_CHECKING, Self

from fml.models.accounts import Rule
from fml.models.explaining import effects
from fml.models.explaining.graphs import as_dot, dependencies
from fml.models.explaining.statements import Statement, ranked_rules
from fml.models.objects.schema import Question, Schema
from fml.models.table import Leaf, Tree
from fml_engine.contract.compiled.header import WIN

if TYPE_CHECKING:
    import pandas as pd

_COLUMNS = ("subject", "conditions", "effect", "hits", "cases", "support", "confidence", "lift")


class Explanation(str):
    """The rules as text, one on a line. Those that say that nothing happens are left out."""

    _schema: Schema
    _trees: list[Tree]
    _rules: list[tuple[Statement, int, Rule | None]]

    def __new__(cls, schema: Schema, trees: list[Tree]) -> Self:
        rules = ranked_rules(schema, trees)
        lines = [_printable(str(it)) for it, _, _ in rules if not it.idle]
        if WIN not in schema.accounts[schema.questions.index(Question("ending"))].totals:
            lines.insert(0, "game: was never won in training, so the way to win is unknown")
        self = super().__new__(cls, "\n".join(lines))
        self._schema, self._trees, self._rules = schema, trees, rules
        return self

    def __getnewargs__(self) -> tuple[Schema, list[Tree]]:  # type: ignore[override]
        return self._schema, self._trees

    def __repr__(self) -> str:
        return str(self)

    def to_frame(self, idle: bool = False) -> "pd.DataFrame":
        """Return a row for each rule and effect; with `idle`, also for "nothing happens"."""
        import pandas as pd

        schema = self._schema
        rows: list[tuple[object, ...]] = []
        for it, number, rule in self._rules:
            if rule is None:
                rows.append((it.subject, it.conditions, it.effect, it.hits, it.cases, *[None] * 3))
                continue
            leaf, totals = self._trees[number][rule.leaves[0]], schema.accounts[number].totals
            assert isinstance(leaf, Leaf)
            for label in (label for label in leaf.labels if label or idle):
                effect = effects.effect(schema, schema.questions[number], label)
                hits, total = rule.decided.get(label, 0), sum(totals.values())
                figures: tuple[float | None, ...] = (None,) * 3
                if it.cases and totals.get(label):
                    confidence = hits / sum(rule.decided.values())
                    figures = hits / total, confidence, confidence * total / totals[label]
                rows.append((it.subject, it.conditions, effect, round(hits), it.cases, *figures))
        return pd.DataFrame(rows, columns=_COLUMNS).astype(dict.fromkeys(_COLUMNS[-3:], float))

    def to_dot(self) -> str:
        """Return the dependency graph, from sensors to what they predict, for Graphviz."""
        return as_dot(dependencies(self._schema, self._trees))


def _printable(text: str) -> str:
    return "".join(sign if sign.isprintable() else "?" for sign in text)
