"""Let the tree search play a user's turn-taking game."""

import ctypes
import itertools
import random
import struct
from collections.abc import Hashable
from numbers import Real
from typing import Any

import numpy as np

from fml_engine.contract.compiled.callbacks import register
from fml_engine.contract.compiled.multiplayer import (
    BEST_GOAL,
    JOINT_HEADER,
    MAX_MOVES,
    MAX_PLAYERS,
    JointInterface,
)
from fml_engine.contract.errors import InputError, require_count
from fml_engine.contract.foresight import TRIAL_STEPS, without_foresight
from fml_engine.contract.multiplayer.bridge import kernels
from fml_engine.contract.multiplayer.position import Position
from fml_engine.contract.seeds import derive_seed
from fml_engine.contract.state import copy_of

_MEMBERS = "player", "actions", "step", "copy", "goals"
# `Proxy` up to its moves, with the tick and the generator left at zero.
_LAYOUT = struct.Struct(f"=i12xi?3xii{MAX_PLAYERS}d")
assert _LAYOUT.size == JOINT_HEADER.itemsize + 8 + 8 * MAX_PLAYERS
_UNDECIDED = [BEST_GOAL / 2] * MAX_PLAYERS


class CustomPosition(Position):
    """A compiled position whose functions call back a user's game state.

    It serves all determinisations of one decision, so that an action has one number in all of them.
    """

    rules = JointInterface(
        kernels.play, kernels.copy, kernels.position_hash, kernels.moves, kernels.goal
    )
    roles = tuple(map(str, range(MAX_PLAYERS)))

    def __init__(self) -> None:
        self.actions: list[Hashable] = []
        self._numbers: dict[Hashable, int] = {}
        self._players = 1  # at least, by who was seen to move
        self._states: dict[int, Any] = {}  # by the address of the buffer
        self._real: Any = None
        self._samples, self._copies = itertools.count(), itertools.count()
        self.context = np.array([register(self)], np.int64).view(np.uint8)
        self.buffer = np.zeros(kernels.PROXY.itemsize, np.uint8)

    def stand_for(self, state: Any, source: str) -> None:
        """Make `state` the root. The first one is the real state, and later ones are samples."""
        if lacking := [name for name in _MEMBERS if not hasattr(state, name)]:
            raise InputError(f"{source} has no `{lacking[0]}`; give it {', '.join(_MEMBERS)}")
        if self._real is None:
            self._real = state
        else:
            state = without_foresight(state, next(self._samples), _future, self._real)
        self._states = {self.buffer.ctypes.data: state}
        self._write(self.buffer.ctypes.data)

    @property
    def player(self) -> int:
        return int(kernels.proxy_of(self.buffer).player)

    def answer(self, address: int, other: int, what: int) -> int:
        """The callback: copy a buffer to the address `other`, or play the move `other` in it."""
        if what == kernels.COPY:
            seed = derive_seed(next(self._copies), "copy")
            self._states[other] = copy_of(self._states[address], seed)
        else:
            self._states[address].step(self.actions[other])
            self._write(address)
        return 0

    def _write(self, address: int) -> None:
        state = self._states[address]
        goals, player, moves = state.goals(), 0, []
        if goals is None:
            player = require_count("a state's player", state.player, 0, MAX_PLAYERS - 1)
            self._players, actions = max(self._players, player + 1), state.actions()
            try:
                moves = [self._number(action) for action in dict.fromkeys(actions)]
            except TypeError as error:
                raise InputError(f"a state's actions: {error}; list hashable values") from error
            if not 0 < len(moves) <= MAX_MOVES:
                raise InputError(
                    f"a state offers {len(moves):,} actions; offer 1 to {MAX_MOVES:,}, or goals"
                )
        elif not self._are_goals(goals):
            raise InputError(
                f"a state's goals are {goals!r:.60}; give a list with a number from 0 to 100 "
                f"for each of up to {MAX_PLAYERS} players"
            )
        content = _LAYOUT.pack(
            *(_LAYOUT.size + 4 * len(moves), MAX_PLAYERS, goals is not None, player, len(moves)),
            *[*(() if goals is None else goals), *_UNDECIDED][:MAX_PLAYERS],
        ) + struct.pack(f"={len(moves)}i", *moves)
        ctypes.memmove(address, content, len(content))

    def _are_goals(self, goals: Any) -> bool:
        return (
            isinstance(goals, list | tuple | np.ndarray)
            and self._players <= len(goals) <= MAX_PLAYERS
            and all(isinstance(it, Real) and 0 <= float(it) <= BEST_GOAL for it in goals)
        )

    def _number(self, action: Hashable) -> int:
        if action not in self._numbers:
            self._numbers[action] = len(self.actions)
            self.actions.append(action)
        return self._numbers[action]

    def move_name(self, player: int, move: int) -> str:
        return str(self.actions[move])

    def shown_to(self, player: int) -> dict[str, Any]:
        return {}

    def facts(self, player: int) -> list[str]:
        return []


def _future(state: Any, trial: int) -> list[object]:
    rng, shown = random.Random(trial), list[object]()
    while (goals := state.goals()) is None and len(shown) < TRIAL_STEPS:
        shown.append((state.player, actions := list(state.actions())))
        state.step(rng.choice(actions))
    return [*shown, goals if goals is None else list(goals)]
