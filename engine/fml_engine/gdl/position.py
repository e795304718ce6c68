"""The state of a GDL game."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from fml_engine.contract.compiled.callbacks import raise_pending
from fml_engine.contract.compiled.multiplayer import JointInterface, copy_joint
from fml_engine.contract.multiplayer.fluents import FluentPosition
from fml_engine.gdl.kernels import playing
from fml_engine.gdl.kernels.layout import BITS, BOARD_BYTES
from fml_engine.gdl.propnet import Propnet
from fml_engine.gdl.referee import Referee

_PLACES = np.arange(BITS)


class GDLPosition(FluentPosition):
    rules = JointInterface(
        playing.play, copy_joint, playing.position_hash, playing.moves, playing.goal
    )

    def __init__(self, propnet: Propnet, referee: Referee) -> None:
        self._propnet, self._referee = propnet, referee  # the context holds only its handle
        self.roles, self.space, self.fluent_names = propnet.roles, propnet.space, propnet.fluents
        self.context, self.buffer = referee.context, propnet.start.copy()
        playing.play(self.context, self.buffer, np.empty(0, np.int32))
        raise_pending()

    def move_name(self, player: int, move: int) -> str:
        return self._propnet.moves[move]

    def truths(self) -> NDArray[Any]:
        count = len(self.fluent_names)
        words = self.buffer[BOARD_BYTES:].view(np.int64)[1 : 2 + count // BITS]
        return np.asarray(words[:, None] >> _PLACES & 1).ravel()[:count]

    def timeless(self) -> Self | None:
        if not self._propnet.has_clock:
            return None
        twin = self.copy()
        playing.board_of(twin.buffer).timeless = True
        return twin
