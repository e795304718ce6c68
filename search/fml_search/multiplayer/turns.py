"""Exhaustive search of the player's turn, in one determinisation."""

from typing import Any

import numpy as np

from fml_engine.contract.compiled.interface import as_arguments
from fml_engine.contract.compiled.multiplayer import JOINT_FUNCTIONS, WAITING
from fml_engine.contract.errors import InputError
from fml_engine.contract.multiplayer.position import Position
from fml_search.compiled.multiplayer.layout import KEY_CAPACITY
from fml_search.multiplayer.searcher import Budget, JointSearcher
from fml_search.options import NoOptions
from fml_search.timer import wall_deadline

_MAX_MOVES = 64  # of one turn
_VISITED_SLOTS = 65_521  # positions


class TurnSearch(JointSearcher[NoOptions]):
    """Plays the sequence that the game's own estimate likes best, ignoring any reply.

    One sequence counts as one simulation. Each first move gets a share of those that are left.
    """

    name, _options = "exhaustive", NoOptions()

    def _choose(self, position: Position, player: int, budget: Budget) -> int:
        from fml_search.compiled.multiplayer.turns import best_turn_value  # compiles on import

        players = range(position.header.players)
        if any(position.moves(other) for other in players if other != player):
            raise InputError("exhaustive is for turns in which the others wait; here, choose uct")
        sample = position.known_to(player).determinised(np.random.default_rng(self._next_seed()))
        stack = np.zeros((_MAX_MOVES, len(sample.buffer)), np.uint8)
        tried, keys = np.zeros(_MAX_MOVES, np.int32), np.full(KEY_CAPACITY, WAITING, np.int32)
        buffers = sample.context, stack.ravel(), tried, keys, np.zeros(_VISITED_SLOTS, np.int64)
        functions = as_arguments(*sample.rules, kinds=JOINT_FUNCTIONS)
        moves, values = position.moves(player)[: budget.calls], dict[int, float]()
        for move in moves:
            after = sample.copy()
            after.play([move if it == player else WAITING for it in players])
            stack[0] = after.buffer
            share = budget.share(self.calls_used, len(moves) - len(values))
            limits = share.calls, wall_deadline(share.deadline)
            arguments: Any = *functions, *buffers, player, *limits
            values[move], count = best_turn_value(*arguments)
            self.calls_used += count
        return max(moves, key=values.__getitem__)
