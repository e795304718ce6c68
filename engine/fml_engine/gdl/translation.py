"""Rules in clingo's language. Symbols become numbers, so any name will do."""

import json
from typing import Any

from fml_engine.gdl.keywords import BEFORE, DISTINCT
from fml_engine.gdl.kif import Term
from fml_engine.gdl.rules import Literal, Relation, Rule, arguments_of, relation_of

_BRACKETS = str.maketrans("()", "[]")
_OPERATORS = {(DISTINCT, True): "!=", (DISTINCT, False): "=", (BEFORE, True): "<"}


class Translation:
    def __init__(self) -> None:
        self._numbers: dict[Any, int] = {}
        self._names: list[Any] = []

    def rule(self, rule: Rule) -> str:
        return f"{self.atom(rule.head)} :- {', '.join(map(self._literal, rule.body))}."

    def external(self, rule: Rule) -> str:
        """Declare that the head may hold wherever the body may, and leave open whether it does."""
        return f"#external {self.atom(rule.head)} : {', '.join(map(self._literal, rule.body))}."

    def atom(self, atom: Term) -> str:
        arguments = ",".join(map(self.term, arguments_of(atom)))
        return f"r{self._number(relation_of(atom))}({arguments})"

    def term(self, term: Term) -> str:
        if isinstance(term, str):
            return f"V{self._number(term)}" if term.startswith("?") else str(self._number(term))
        return f"({','.join(map(self.term, term))})"

    def relation(self, text: str) -> Relation:
        """Return the relation of one of clingo's ground atoms."""
        relation: Relation = self._names[int(text.partition("(")[0][1:])]
        return relation

    def arguments(self, text: str) -> tuple[Term, ...]:
        """Return the arguments of one of clingo's ground atoms."""
        _, bracket, rest = text.partition("(")
        items = json.loads(f"[{rest.translate(_BRACKETS)}") if bracket else ()
        return tuple(map(self._read_term, items))

    def _read_term(self, item: Any) -> Term:
        term: Term = self._names[item] if type(item) is int else tuple(map(self._read_term, item))
        return term

    def _number(self, name: object) -> int:
        if name not in self._numbers:
            self._numbers[name] = len(self._names)
            self._names.append(name)
        return self._numbers[name]

    def _literal(self, literal: Literal) -> str:
        atom, holds = literal
        if operator := _OPERATORS.get((relation_of(atom), holds)):
            return operator.join(map(self.term, arguments_of(atom)))
        return ("" if holds else "not ") + self.atom(atom)
