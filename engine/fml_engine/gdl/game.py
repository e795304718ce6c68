"""A game in GDL."""

import hashlib
import random
from functools import cached_property
from pathlib import Path
from typing import Any

from fml_engine.contract.multiplayer.position import JointGame
from fml_engine.gdl.checking import undefined_relations
from fml_engine.gdl.description import Description
from fml_engine.gdl.kif import GDLError, written
from fml_engine.gdl.position import GDLPosition
from fml_engine.gdl.propnet import build_propnet
from fml_engine.gdl.referee import Referee

_TRIAL_STEPS = 20_000


class GDLGame(JointGame):
    """A level is the agent's role, in the order of the file."""

    split = "seats"

    def __init__(self, path: Path) -> None:
        source = Description.read(path)
        self.path, self.name, self.description = path, path.stem, source.comment
        self._lines = {written(role): line for role, line in source.roles.items()}
        self.levels = tuple(range(len(source.roles)))
        meaning = [(rule.head, [tuple(it) for it in rule.body]) for rule in source.rules]
        self.digest = hashlib.sha256(repr(meaning).encode()).hexdigest()
        self.propnet = build_propnet(source.grounded(), list(source.roles))
        if GDLPosition(self.propnet, self.referee).header.done:
            raise GDLError(path, 0, "the first state is terminal", "leave a move to play")

    def __getstate__(self) -> dict[str, Any]:
        """A referee's handle means nothing to another process."""
        return {name: it for name, it in self.__dict__.items() if name != "referee"}

    @cached_property
    def referee(self) -> Referee:
        return Referee(self.path, self._lines, self.propnet.context)

    def deal(self, level: int, seed: int) -> tuple[GDLPosition, int]:
        return GDLPosition(self.propnet, self.referee), level


def warnings_of(path: Path) -> list[GDLError]:
    """Return the probable slips. Why a file is unreadable is left to `first_problem`."""
    try:
        return undefined_relations(path, Description.read(path).rules)
    except GDLError:
        return []


def first_problem(path: Path) -> GDLError | None:
    """Return the first error in a game's text or in random play, if there is one."""
    rng = random.Random(0)
    try:
        position = (start := GDLGame(path).deal(0, 0)[0]).copy()
        for _ in range(_TRIAL_STEPS):
            position.play([rng.choice(position.moves(it)) for it in range(len(start.roles))])
            position = start.copy() if position.header.done else position
    except GDLError as error:
        return error
    return None
