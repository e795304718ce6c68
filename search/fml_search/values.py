"""Temporal-difference search (Silver, Sutton and Müller, 2012), for a `Searcher` to drive."""

from typing import Any

import numpy as np

from fml_engine.contract.state import State
from fml_search.compiled.values.layout import ENTRY, MIND, STEP, Memory
from fml_search.compiled.values.learning import DISCOUNT, worth_of
from fml_search.searcher import Branch

_MOST_STEPS, _MOST_READINGS = 2**15, 2**22
_MOST_TILES, _MOST_ENTRIES = 2**18, 2**21


class Values:
    """Learns, from simulated steps alone, what each action is worth. It serves one episode."""

    def __init__(self) -> None:
        self.forget()

    def forget(self) -> None:
        self._context: Any = None
        self._work = np.empty(0, np.uint8)

    def prepare(self, state: State) -> None:
        from fml_search.compiled.values.moving import choose_action  # compiles on import

        self._entry: Any = choose_action
        if state.context is self._context and len(state.buffer) == len(self._work):
            return
        values, actions = state.observe().values, len(state.action_names)
        width = 0 if values is None else int(np.size(values))
        steps = min(_MOST_STEPS, _MOST_READINGS // (2 * width + 1))
        tiles = min(_MOST_TILES, _MOST_ENTRIES >> (actions - 1).bit_length())
        self._context, self._work = state.context, np.zeros_like(state.buffer)
        self._kept = np.zeros(MIND.itemsize, np.uint8)
        self._memory = Memory(
            self._kept.view(MIND)[0],
            np.zeros(steps, STEP),
            np.zeros((steps, 2, width)),
            np.zeros(tiles, np.int64),
            np.zeros((tiles, actions), ENTRY),
        )
        mind = self._memory.mind
        mind.width, mind.tilings = width, 1
        axes = np.asarray(mind.axes)
        axes["low"], axes["high"] = np.inf, -np.inf

    def choose(self, arguments: tuple[Any, ...]) -> int:
        return int(self._entry(*arguments, self._work, self._kept, *self._memory[1:]))

    def branches(self, names: tuple[str, ...]) -> list[Branch]:
        """A first action's value is the discounted return that is expected from now on."""
        memory, mind = self._memory, self._memory.mind
        finest, usual = mind.root.tiles[mind.tilings - 1], mind.usual / (1 - DISCOUNT)
        return [
            Branch(name, float(tries), float(worth_of(memory, mind.root, action) + usual))
            for action, name in enumerate(names)
            if (tries := memory.entries[finest, action].tries)
        ]
