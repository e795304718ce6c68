"""The cards of a duel."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray


class CardSet(NamedTuple):
    folder: Path  # from which it was read
    digest: str  # of all that the folder held
    ids: Sequence[str]  # [cards]
    cards: NDArray[Any]  # [cards] of `CARD`
    limits: dict[str, NDArray[np.int64]]  # by class, [cards]: the copies that a deck may hold
