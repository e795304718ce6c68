"""A game's file: read, checked and grounded."""

from pathlib import Path
from typing import NamedTuple

from fml_engine.contract.files import opening_comment
from fml_engine.gdl.checking import check, goal_value, roles_of
from fml_engine.gdl.grounding import Ground, ground
from fml_engine.gdl.keywords import GOAL, LEGAL, TERMINAL
from fml_engine.gdl.kif import GDLError, Term, parse, read_text, written
from fml_engine.gdl.rules import Rule, rules_of
from fml_engine.gdl.strata import stratified


class Description(NamedTuple):
    path: Path
    comment: str
    rules: list[Rule]
    roles: dict[Term, int]  # with their lines

    @classmethod
    def read(cls, path: Path) -> "Description":
        text = read_text(path)
        rules = rules_of(path, parse(path, text))
        comment = "".join(filter(str.isprintable, opening_comment(text.split("\n"), "; \t")))
        return cls(path, comment, rules, roles_of(path, rules))

    def grounded(self) -> Ground:
        check(self.path, self.rules)
        found = stratified(self.path, self.rules, ground(self.path, self.rules))
        paid = {role for role, value in found.of(GOAL) if goal_value(value) is not None}
        for role, line in self.roles.items():
            name = f"{written(role):.60}"
            if all(who != role for who, _ in found.of(LEGAL)):
                way_out = f"add a rule for (legal {name} ...) that can hold"
                raise GDLError(self.path, line, f"role {name} has no legal move", way_out)
            if role not in paid:
                way_out = f"add a rule for (goal {name} ...) that can hold, with 0 to 100"
                raise GDLError(self.path, line, f"role {name} has no goal", way_out)
        if not found.of(TERMINAL):
            way_out = "add a rule for terminal that can hold"
            raise GDLError(self.path, 0, "the game never ends", way_out)
        return found
