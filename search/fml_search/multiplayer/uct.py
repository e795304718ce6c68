"""Decoupled UCT for games in which every player sees the whole state."""

import msgspec

from fml_engine.contract.errors import InputError
from fml_engine.contract.multiplayer.position import Position
from fml_search.base import ActionStatistics, Branch
from fml_search.multiplayer.branches import branches_of
from fml_search.multiplayer.searcher import Budget, Depth, JointSearcher
from fml_search.multiplayer.tree import JointTree
from fml_search.options import Weight


class UCTOptions(msgspec.Struct, frozen=True):
    exploration: Weight = 50.0
    playout_depth: Depth = 1_000


class UCT(JointSearcher[UCTOptions]):
    """Plays the most visited move, and keeps the subtree of what was played."""

    name, _options = "uct", UCTOptions()

    def reset(self) -> None:
        super().reset()
        self.tree = JointTree(self._options.exploration, self._options.playout_depth, log_factor=2)
        self._history: tuple[tuple[int, ...], ...] = ()  # that led to the root

    def _choose(self, position: Position, player: int, budget: Budget) -> int:
        if position.hides:
            raise InputError("uct would read hidden cards; choose predmcts, or fomcts to cheat")
        known = len(self._history)
        if len(position.history) > known and position.history[:known] == self._history:
            self.tree.keep(position.history[known:], position)
        else:
            self.tree.clear()
        self._history = position.history
        self.calls_used = self.tree.grow(position, self._next_seed(), *budget)
        return self.tree.best_move(player)

    @property
    def root_statistics(self) -> dict[str, ActionStatistics]:
        if not self._searched:
            return {}
        position, player = self._searched
        move_stats = self.tree.move_stats(player).items()
        return {position.move_name(player, move): ActionStatistics(*it) for move, it in move_stats}

    def _branches(self, position: Position, player: int, depth: int) -> list[Branch]:
        return branches_of(self.tree, 0, position, player, depth)
