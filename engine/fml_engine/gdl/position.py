"""The state of a GDL game."""

from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from fml_engine.contract.compiled.callbacks import raise_pending
from fml_engine.contract.compiled.multiplayer import JointInterface, copy_joint
from fml_engine.contract.multiplayer.fluents import FluentPosition
from fml_engine.gdl.kernels import playing
from fml_engine.gdl.kernels.layout import BITS, BOARD_BYTES

if TYPE_CHECKING:
    from fml_engine.gdl.game import GDLGame

_PLACES = np.arange(BITS)


class GDLPosition(FluentPosition):
    rules = JointInterface(
        playing.play, copy_joint, playing.position_hash, playing.moves, playing.goal
    )

    def __init__(self, game: "GDLGame") -> None:
        self._wiring, self._referee = game.wiring, game.referee
        self.roles, self.space, self.fluent_names = game.roles, game.space, game.wiring.fluents
        self.context, self.buffer = self._referee.context, game.wiring.start.copy()
        playing.play(self.context, self.buffer, np.empty(0, np.int32))
        raise_pending()

    def move_name(self, player: int, move: int) -> str:
        return self._wiring.moves[move]

    def truths(self) -> NDArray[Any]:
        count = len(self.fluent_names)
        words = self.buffer[BOARD_BYTES:].view(np.int64)[1 : 2 + count // BITS]
        return np.asarray(words[:, None] >> _PLACES & 1).ravel()[:count]

    def timeless(self) -> Self | None:
        if not self._wiring.has_clock:
            return None
        twin = self.copy()
        playing.board_of(twin.buffer).timeless = True
        return twin
