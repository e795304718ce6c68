"""Decoupled UCT for games in which every player sees the whole state."""

import msgspec

from fml_engine.contract.compiled.multiplayer import WAITING
from fml_engine.contract.errors import InputError
from fml_engine.contract.multiplayer.position import Position
from fml_search.base import ActionStatistics, Branch
from fml_search.multiplayer.searcher import Budget, Depth, JointSearcher, changes_between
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

    def _branches(self, position: Position, player: int, depth: int, node: int = 0) -> list[Branch]:
        """Return the tree below `node`. Each joint move is valued by the goal of `player`."""
        from fml_search.compiled.multiplayer.tree import uct_value  # compiles on import

        tree, memory = self.tree, self.tree.memory
        players, branches = range(len(position.roles)), []
        move_stats = [tree.move_stats(it, node) for it in players]
        visits = int(tree.nodes[node].visits)
        for child in tree.children(node) if depth else ():
            record, after = tree.nodes[child], position.copy()
            after.play(joint := record.joint[: len(players)].tolist())
            means = (record.totals[: len(players)] / record.visits).tolist()
            notes = [f"goals {', '.join(f'{it:.1f}' for it in means)}"]
            for role, stats, move in zip(position.roles, move_stats, joint, strict=True):
                if len(stats) > 1 and move != WAITING:
                    tried, mean = stats[move]
                    value = uct_value(mean, tried, visits, memory.exploration, memory.log_factor)
                    notes.append(f"UCT of {role} {value:.1f}")
            if after.header.done:
                notes.append("the end")
            elif record.visits > 1 and any(tree.move_stats(it, child) for it in players):
                best = [tree.best_move(it, child) for it in players]
                notes.append(f"best move {', '.join(after.joint_names(best))}")
            below = self._branches(after, player, depth - 1, child) if depth > 1 else []
            name, changes = ", ".join(position.joint_names(joint)), changes_between(position, after)
            branch = Branch(name, int(record.visits), means[player], tuple(notes), below, changes)
            branches.append(branch)
        return branches
