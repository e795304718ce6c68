"""Exhaustive search of one's own turn."""

from typing import Any

import numpy as np

from fml_engine.contract.compiled.interface import as_arguments
from fml_engine.contract.compiled.multiplayer import JOINT_FUNCTIONS, WAITING
from fml_engine.contract.errors import InputError
from fml_engine.contract.multiplayer.position import Position
from fml_search.compiled.multiplayer.layout import KEY_ROOM
from fml_search.multiplayer.searcher import Budget, JointSearcher
from fml_search.options import NoOptions
from fml_search.timer import wall_deadline

_MOST_MOVES = 64  # of one turn
_REMEMBERED = 65_521  # positions


class TurnSearch(JointSearcher[NoOptions]):
    """Plays the sequence that the game's own estimate likes best, ignoring any reply.

    One sequence counts as one simulation. Each first move gets a share of those that are left.
    """

    name, _options = "exhaustive", NoOptions()

    def _choose(self, position: Position, player: int, budget: Budget) -> int:
        from fml_search.compiled.multiplayer.turns import best_ending  # compiles on import

        players = range(position.header.players)
        if any(position.moves(other) for other in players if other != player):
            raise InputError("exhaustive is for turns in which the others wait; here, choose uct")
        guess = position.known_to(player).determinised(np.random.default_rng(self._next_seed()))
        stack = np.zeros((_MOST_MOVES, len(guess.buffer)), np.uint8)
        tried, keys = np.zeros(_MOST_MOVES, np.int32), np.full(KEY_ROOM, WAITING, np.int32)
        buffers = guess.context, stack.ravel(), tried, keys, np.zeros(_REMEMBERED, np.int64)
        functions = as_arguments(*guess.rules, kinds=JOINT_FUNCTIONS)
        moves, values = position.moves(player)[: budget.calls], dict[int, float]()
        for move in moves:
            after = guess.copy()
            after.play([move if it == player else WAITING for it in players])
            stack[0] = after.buffer
            share = budget.share(self.calls_used, len(moves) - len(values))
            asked = np.array([player, share.calls, wall_deadline(share.deadline)])
            arguments: Any = *functions, *buffers, asked
            values[move], count = best_ending(*arguments)
            self.calls_used += count
        return max(moves, key=values.__getitem__)
