"""Errors for rules that break GDL's requirements in play, such as by leaving no legal move."""

from collections.abc import Mapping
from pathlib import Path

from fml_engine.contract.compiled.callbacks import register
from fml_engine.contract.compiled.jit import Bytes
from fml_engine.contract.compiled.multiplayer import MAX_MOVES
from fml_engine.gdl.kernels import layout
from fml_engine.gdl.kif import GDLError

_FAULTS = {
    layout.NO_MOVE: (
        "role {role} has no legal move {when}, in a state that is not terminal",
        "give it one, such as noop, or let the game end there",
    ),
    layout.TOO_MANY_MOVES: (
        f"role {{role}} has over {MAX_MOVES:,} legal moves {{when}}",
        "split such a move into several",
    ),
    layout.NO_GOAL: (
        "role {role} has no goal in a terminal state {when}",
        "give it one from 0 to 100 wherever the game ends",
    ),
    layout.TWO_GOALS: (
        "role {role} has several goals in a terminal state {when}",
        "let its goal rules exclude each other",
    ),
    layout.ODD_GOAL: (
        "role {role} has a goal that is no whole number from 0 to 100 {when}",
        "look at the values that its goal rules derive",
    ),
    layout.ENDLESS: (
        "the game has not ended {when}, which is the limit",
        "check its terminal rules, or let a step counter end it sooner",
    ),
}


class Referee:
    """The kernel calls it back, in a search as in real play. `roles` has the line of each."""

    def __init__(self, path: Path, roles: Mapping[str, int], context: Bytes) -> None:
        self._path, self._roles, self.context = path, list(roles.items()), context.copy()
        self.context[: layout.NETWORK_BYTES].view(layout.NETWORK)[0].referee = register(self)

    def answer(self, fault: int, player: int, tick: int) -> int:
        (role, line), (problem, way_out) = self._roles[player], _FAULTS[fault]
        when = f"after {tick:,} move{'s' if tick > 1 else ''}" if tick else "at the start"
        line = 0 if fault == layout.ENDLESS else line
        raise GDLError(self._path, line, problem.format(role=role, when=when), way_out)
