"""A game in GDL."""

import hashlib
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from fml_engine.contract.players.fluents import space_of_fluents
from fml_engine.gdl.checking import check, goal_value, roles_of
from fml_engine.gdl.grounding import Ground, ground
from fml_engine.gdl.kif import GDLError, Term, opening_comment, parse, read_text, written
from fml_engine.gdl.position import GDLPosition
from fml_engine.gdl.referee import Referee
from fml_engine.gdl.rules import GOAL, LEGAL, TERMINAL, Rule, rules_of
from fml_engine.gdl.wiring import wire


class Description(NamedTuple):
    path: Path
    comment: str
    rules: list[Rule]
    roles: dict[Term, int]  # with their lines

    @classmethod
    def read(cls, path: Path) -> "Description":
        text = read_text(path)
        rules = rules_of(path, parse(path, text))
        return cls(path, opening_comment(text), rules, roles_of(path, rules))

    def grounded(self) -> Ground:
        check(self.path, self.rules)
        found = ground(self.path, self.rules)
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


class GDLGame:
    """A level is the agent's role, in the order of the file."""

    levels_are_seats = True

    def __init__(self, path: Path) -> None:
        source = Description.read(path)
        self.path, self.name, self.description = path, path.stem, source.comment
        self._lines = {written(role): line for role, line in source.roles.items()}
        self.roles, self.levels = tuple(self._lines), tuple(range(len(source.roles)))
        meaning = [(rule.head, [tuple(it) for it in rule.body]) for rule in source.rules]
        self.digest = hashlib.sha256(repr(meaning).encode()).hexdigest()
        self.wiring = wire(source.grounded(), list(source.roles))
        self.space = space_of_fluents(self.wiring.fluents)
        if GDLPosition(self).header.done:
            raise GDLError(path, 0, "the first state is terminal", "leave a move to play")

    def __getstate__(self) -> dict[str, Any]:
        """A referee's handle means nothing to another process."""
        return {name: it for name, it in self.__dict__.items() if name != "referee"}

    @cached_property
    def referee(self) -> Referee:
        return Referee(self.path, self._lines, self.wiring.context)

    def deal(self, level: int, seed: int) -> tuple[GDLPosition, int]:
        return GDLPosition(self), level
