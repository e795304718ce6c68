"""Put the trees of a factored model into sentences, or into a Bayesian network."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any

from fml.models.core.explanation import Explanation, Row, Statement, in_percent, listed, rows_of
from fml.models.core.protocols import Dynamics
from fml.models.core.rule_summary import Rule, RuleSummary, Tally
from fml.models.core.table import Condition, Leaf, Tree, tests_of
from fml.models.factored.schema import ENDING, STAYS, Effect, Target
from fml_engine.contract.errors import InputError, suggest

_MOST_EFFECTS = 4  # in one sentence
_MAIN_RULES = 6  # of one target; its others come after the main rules of all targets

_Stated = tuple[bool, Statement, list[Row]]  # whether a rule is minor, its sentence and its rows


class Words(ABC):
    """Names the features, conditions and effects of one target."""

    target: Target
    subject: str  # with which its sentences begin
    node: str  # its name in the dependency graph
    is_legality = False  # its rules come after those of the state's variables

    @abstractmethod
    def parent(self, place: int) -> str:
        """Name one of the target's features as a node of the dependency graph."""

    @abstractmethod
    def condition(self, condition: Condition) -> str: ...

    @abstractmethod
    def all_of(self, conditions: Sequence[Condition]) -> str: ...

    def premise(self, rule: Rule) -> tuple[str, list[str]]:
        """Word a rule's conditions, and each of its exceptions."""
        return self.all_of(rule.conditions), list(map(self.all_of, rule.exceptions))

    @abstractmethod
    def effect(self, effect: Effect) -> str: ...

    def trend(self, is_usual: bool) -> str:
        """State the target's trend, if it can have one. It `is_usual` if most cases follow it."""
        raise NotImplementedError


class FactoredDynamics(Dynamics):
    """Dynamics that explain themselves, given a schema with `targets` and their `summaries`."""

    @abstractmethod
    def words_for(self, target: Target) -> Words: ...

    def explain(self) -> Explanation:
        """State the ending and the reward first, then the state, then legality, then the rest."""
        schema, ranked, graph = self.schema, [], {}
        for target, tree, summary in zip(schema.targets, self.trees, schema.summaries, strict=True):
            words = self.words_for(target)
            stage = 2 if words.is_legality else int(target.variable >= 0)
            read = [it.feature.raw for it in tests_of(tree)]
            read += [factor for term in target.trend for factor in term.factors]
            graph[words.node] = list(dict.fromkeys(map(words.parent, read)))
            for place, (minor, statement, rows) in enumerate(_statements(words, tree, summary)):
                ranked.append(((minor or place >= _MAIN_RULES, stage), statement, rows))
        ranked.sort(key=lambda it: it[0])
        lines = [str(statement) for _, statement, _ in ranked if not statement.idle]
        return Explanation(lines, [row for *_, rows in ranked for row in rows], graph)

    def network(self, name: str) -> Any:
        from fml.models.core.networks import NetworkBuilder  # loads pgmpy

        if name not in (known := [self.words_for(it).subject for it in self.schema.targets]):
            raise InputError(f"nothing called {name!r} ever changed; {suggest(name, known)}")
        number, builder = known.index(name), NetworkBuilder()
        words = self.words_for(self.schema.targets[number])
        effects = list(map(words.effect, words.target.effects))
        parts = self.trees[number], self.schema.summaries[number], words.condition
        builder.add(f"next {name}", *parts, effects.__getitem__, {})
        return builder.finish()


def _statements(words: Words, tree: Tree, summary: RuleSummary) -> Iterator[_Stated]:
    """Yield the trend and the rules, each with whether it only corrects a usual trend."""
    target, totals, cases = words.target, summary.totals, sum(summary.totals.values())
    hits = round(sum(totals.get(n, 0) for n, it in enumerate(target.effects) if it.adds_trend))
    is_usual = 2 * hits > cases
    if target.trend or (hits and target.variable != ENDING):
        hits = round(cases) if target.variable == ENDING else hits
        statement = Statement(words.subject, words.trend(is_usual), "", hits, round(cases))
        yield False, statement, [statement.row]
    stated = [_statement(words, tree, rule, totals) for rule in summary.rules]
    stated = [(corrects and is_usual, statement, rows) for corrects, statement, rows in stated]
    yield from sorted(stated, key=lambda it: (it[1].idle, it[0], -it[1].hits))


def _statement(words: Words, tree: Tree, rule: Rule, totals: Tally) -> _Stated:
    """Return whether the rule's typical effect adds the trend, its sentence and its rows."""
    leaf, effects = tree[rule.leaves[0]], words.target.effects
    assert isinstance(leaf, Leaf)
    typical = words.target.typical_effect(leaf)
    names = {it: words.effect(effects[it]) for it in leaf.labels}
    labels = [it for it in leaf.labels if effects[it] != STAYS]
    if typical.adds_trend:
        labels, effect = [it for it in labels if effects[it].adds_trend], words.effect(typical)
        idle = not rule.conditions or not (typical.amount or totals.get(0))
    else:
        labels, idle = labels[:_MOST_EFFECTS] or leaf.labels, not labels
        shares = dict(zip(leaf.labels, map(in_percent, leaf.probabilities), strict=True))
        effect = listed(names[it] + shares[it] if len(shares) > 1 else names[it] for it in labels)
    when, unless = words.premise(rule)
    clauses = [f"when {when}"] if rule.conditions else []
    if exceptions := ", or ".join(filter(None, unless)):
        clauses.append(f"unless {exceptions}")
    hits, cases = sum(rule.decided.get(it, 0) for it in labels), sum(rule.decided.values())
    stated = Statement(words.subject, effect, ", ".join(clauses), round(hits), round(cases), idle)
    return typical.adds_trend, stated, rows_of(stated, names, rule.decided, totals)
