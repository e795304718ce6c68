"""The state of a game of several players, and the rules that deal one."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from fml_engine.contract.compiled.callbacks import raise_pending
from fml_engine.contract.compiled.header import KEEP_SEED
from fml_engine.contract.compiled.jit import Bytes
from fml_engine.contract.compiled.multiplayer import (
    MAX_MOVES,
    WAITING,
    JointHeader,
    JointInterface,
    joint_header_of,
)
from fml_engine.contract.seeds import derive_seed
from fml_engine.contract.state import Split


class Position(ABC):
    """The state of a game of several players, which compiled code can search.

    All that changes is in `buffer` and `history`; copies share every other attribute.
    """

    rules: JointInterface
    context: Bytes
    buffer: Bytes
    roles: tuple[str, ...]
    history: tuple[tuple[int, ...], ...] = ()  # the joint moves that `play` was given
    hides = False  # whether it holds anything that a player may not know
    estimates = False  # whether a goal before the end says who is ahead

    @property
    def header(self) -> JointHeader:
        return joint_header_of(self.buffer)

    def moves(self, player: int) -> list[int]:
        """Return the legal moves: none for a player who waits, and none after the end."""
        if self.header.done:
            return []
        keys = np.empty(MAX_MOVES, np.int32)
        count = self.rules.moves(self.context, self.buffer, player, keys)
        raise_pending()
        return list(keys[:count].tolist())

    def play(self, joint: Sequence[int]) -> None:
        """Play a move of each player, in place. The caller has made sure that each is legal."""
        self.rules.play(self.context, self.buffer, np.array(joint, np.int32))
        raise_pending()
        self.history += (tuple(joint),)

    def goal(self, player: int) -> float:
        goal = self.rules.goal(self.context, self.buffer, player)
        raise_pending()
        return float(goal)

    def copy(self, seed: int | None = None) -> Self:
        twin = object.__new__(type(self))
        twin.__dict__.update(self.__dict__)
        twin.buffer = np.zeros_like(self.buffer)
        drawn = KEEP_SEED if seed is None else derive_seed(seed, "copy")
        self.rules.copy(self.context, self.buffer, twin.buffer, drawn)
        return twin

    def __deepcopy__(self, memo: object) -> Self:
        return self.copy()

    def timeless(self) -> Self | None:
        """Return a copy whose hashes leave out the game's step counter, or None if it has none."""
        return None

    def joint_names(self, joint: Sequence[int]) -> tuple[str, ...]:
        named = enumerate(joint)
        return tuple("NIL" if it <= WAITING else self.move_name(who, it) for who, it in named)

    def known_to(self, player: int) -> Self:
        """Return a copy without what the player cannot know. Only its determinisations play."""
        return self.copy()

    def determinised(self, rng: np.random.Generator) -> Self:
        """Return a copy of a `known_to` position in which the hidden part is drawn at random."""
        return self.copy()

    @abstractmethod
    def move_name(self, player: int, move: int) -> str:
        """Return a move's name, which no other legal move of the player has."""

    @abstractmethod
    def shown_to(self, player: int) -> dict[str, Any]:
        """Return fields of the player's `Observation`, such as `values` and `space`."""

    @abstractmethod
    def facts(self, player: int) -> list[str]:
        """Return what the player sees, in short lines for people."""


class JointGame(ABC):
    """The rules of a game of several players. A level includes which seat is the agent's.

    The attributes are those of `Game`.
    """

    name: str
    description: str
    digest: str
    levels: tuple[int, ...]
    split: Split = "levels"
    hides_cards = False

    @abstractmethod
    def deal(self, level: int, seed: int) -> tuple[Position, int]:
        """Return the first position, and the agent's player."""
