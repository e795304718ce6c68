"""What the episodes and recorders of every kind of observation share."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import ClassVar, NamedTuple

from fml_engine.contract.observation import Kind, Observation, Outcome


class Origin(NamedTuple):
    """Where an episode was played, and the size of its board."""

    game: str
    digest: str  # of the game, or of a log's states; "" in an imported trace
    level: int
    seed: int
    policy: str
    width: int  # in pixels, or in the cells of a grid; 0 without a board
    height: int
    block_size: int  # pixels along the side of a cell


ORIGIN_COLUMNS = {
    name: "string" if annotation is str else "int64"
    for name, annotation in Origin.__annotations__.items()
}
"""The Arrow type of each field of `Origin`."""
INDEX_COLUMNS = {"episode": "int32", "tick": "int32"}
"""The first columns of every kind's table."""


class Episode(ABC):
    """The frames from a reset to an ending or a step limit.

    Frame 0 is the state before play, and transition `t` leads from frame `t` to frame `t + 1`.
    """

    __slots__ = ()

    kind: ClassVar[Kind]
    origin: Origin
    outcome: Outcome
    terminated: bool  # the game's rules ended it; otherwise a step limit did

    @abstractmethod
    def __len__(self) -> int:
        """Return the number of transitions."""

    @property
    def truncated(self) -> bool:
        return not self.terminated

    @property
    def players(self) -> int:
        return 1

    @property
    @abstractmethod
    def size(self) -> int:
        """A rough measure of memory, in which a frame or a changed sprite counts 1."""

    @abstractmethod
    def observations(self, hidden: bool = False) -> Iterator[Observation]:
        """Rebuild the observation of each frame; `hidden` adds the hidden sprites."""


class Recorder(ABC):
    """Turns a stream of observations into an episode."""

    def __init__(self, origin: Origin) -> None:
        self._origin, self._seen = origin, list[Observation]()

    def add(self, seen: Observation) -> None:
        """Record the observation of the next frame."""
        self._seen.append(seen)

    @abstractmethod
    def finish(self) -> Episode:
        """Return the episode so far. Unless the game's rules ended it, it counts as truncated."""
