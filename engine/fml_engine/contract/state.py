"""The state that a true game and a learned model both offer, and the game that starts one."""

from abc import ABC, abstractmethod
from typing import Protocol, Self, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from fml_engine.contract.compiled.header import KEEP_SEED, Header, header_of
from fml_engine.contract.compiled.interface import Interface
from fml_engine.contract.compiled.jit import Bytes
from fml_engine.contract.errors import InputError, require_kind, suggest
from fml_engine.contract.observation import ACTIONS, Observation
from fml_engine.contract.seeds import derive_seed


class State(ABC):
    """A position that can be stepped, copied and observed.

    All that changes is in `buffer`; copies share every other attribute.
    """

    interface: Interface
    context: Bytes
    buffer: Bytes
    action_names: tuple[str, ...] = ACTIONS
    _room_to_grow = 2**17  # bytes of some 500 objects; planners ease off on a swollen state

    @property
    def header(self) -> Header:
        return header_of(self.buffer)

    def step(self, action: str) -> None:
        """Play one action in place. One that the avatar lacks acts as NIL; an ended state stays."""
        self.interface.step(self.context, self.buffer, self.action_index(action))

    def copy(self, seed: int | None = None) -> Self:
        """Return a twin with the same random future, or with the one that `seed` draws."""
        twin = object.__new__(type(self))
        twin.__dict__.update(self.__dict__)
        twin.buffer = np.empty_like(self.buffer)
        drawn = KEEP_SEED if seed is None else derive_seed(seed, "copy")
        self.interface.copy(self.context, self.buffer, twin.buffer, drawn)
        return twin

    __copy__ = copy

    @abstractmethod
    def observe(self, hidden: bool = False) -> Observation:
        """Return what a player sees; `hidden` adds the sprites that a player does not."""

    def to_text(self) -> str:
        """Return what a player sees, as `Observation.to_text` does."""
        return self.observe().to_text()

    def to_rgb(self, cell_size: int | None = None) -> NDArray[np.uint8]:
        """Return what a player sees, as `Observation.to_rgb` does."""
        return self.observe().to_rgb(cell_size)

    def _repr_png_(self) -> bytes:
        return self.observe()._repr_png_()

    def action_index(self, action: str) -> int:
        try:
            return self.action_names.index(action)
        except ValueError:
            way_out = suggest(action, self.action_names)
            raise InputError(f"unknown action {action!r}; {way_out}") from None


@runtime_checkable
class Game(Protocol):
    """Rules and levels."""

    @property
    def name(self) -> str: ...

    @property
    def description(self) -> str:
        """One line for people, or ""."""

    @property
    def digest(self) -> str:
        """Identifies the rules and all levels."""

    @property
    def levels(self) -> tuple[int, ...]: ...

    def reset(self, level: int = 0, seed: int = 0) -> State:
        """Return the state before the first tick of a level."""


def require_game(game: object) -> None:
    require_kind("game", game, Game, "what fml.load_game(...) returns")
