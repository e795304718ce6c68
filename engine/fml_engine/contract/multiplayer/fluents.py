"""A position that is a set of named facts, in which every role moves at every step."""

from abc import abstractmethod
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fml_engine.contract.multiplayer.position import Position
from fml_engine.contract.observation import Turn
from fml_engine.contract.space import Sensor, Space


def space_of_fluents(names: Iterable[str]) -> Space:
    return Space((), tuple(Sensor(name, 0, 1) for name in names))


class FluentPosition(Position):
    fluent_names: tuple[str, ...]
    space: Space

    @abstractmethod
    def truths(self) -> NDArray[Any]:
        """Return [fluents]: 0 or 1 for each of `fluent_names`."""

    def facts(self, player: int) -> list[str]:
        return [self.fluent_names[it] for it in np.flatnonzero(self.truths()).tolist()]

    def turn(self, player: int) -> Turn:
        players = range(len(self.roles))
        return Turn(
            self.roles,
            player,
            tuple(self.facts(player)),
            self.joint_names(self.history[-1]) if self.history else (),
            tuple(tuple(self.move_name(it, move) for move in self.moves(it)) for it in players),
            tuple(map(self.goal, players)) if self.header.done else (),
        )

    def shown_to(self, player: int) -> dict[str, Any]:
        return {
            "values": self.truths().astype(float),
            "space": self.space,
            "turn": self.turn(player),
        }
