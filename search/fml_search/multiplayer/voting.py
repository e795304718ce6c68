"""Ensemble determinisation (Dockhorn, Frick, Akkaya and Kruse, 2018).

The hidden information is sampled several times. Each sample gets a UCT search with an equal share
of the budget, and the searches vote on the move.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Annotated, Literal

import msgspec
import numpy as np

from fml_engine.contract.multiplayer.position import Position
from fml_search.base import Branch
from fml_search.multiplayer.searcher import Budget, JointSearcher
from fml_search.multiplayer.tree import JointTree, MoveStats
from fml_search.options import Weight

Sampler = Callable[[np.random.Generator], Position]
RootStats = dict[int, MoveStats]  # by move
Count = Annotated[int, msgspec.Meta(ge=1, le=10_000)]
_MAX_MOVES = 10_000  # of a playout


class VotingOptions(msgspec.Struct, frozen=True):
    samples: Count = 5
    vote: Literal["weighted", "plain"] = "weighted"
    exploration: Weight = 10.0
    turns: Count = 4
    playout_tries: Count = 5


def pooled(searches: Sequence[RootStats]) -> RootStats:
    """Return each move's visits and mean over all searches."""
    visits, totals = defaultdict[int, int](int), defaultdict[int, float](float)
    for move, stats in (it for move_stats in searches for it in move_stats.items()):
        visits[move] += stats.visits
        totals[move] += stats.visits * stats.mean
    return {move: MoveStats(count, totals[move] / max(count, 1)) for move, count in visits.items()}


def elect(searches: Sequence[RootStats], weighted: bool) -> int:
    """Return the move with the most votes, and on a tie the most visits in all.

    Each search votes for its most visited move; if `weighted`, with that move's mean goal.
    """
    votes, in_all = defaultdict[int, float](float), pooled(searches)
    for move_stats in searches:
        choice = max(move_stats, key=move_stats.__getitem__)
        votes[choice] += move_stats[choice].mean if weighted else 1
    return max(votes, key=lambda move: (votes[move], in_all[move].visits))


class PlainMCTS(JointSearcher[VotingOptions]):
    """Shares the budget among searches in states whose hidden parts are drawn at random."""

    name, _options = "plainmcts", VotingOptions()

    def _choose(self, position: Position, player: int, budget: Budget) -> int:
        searches = self._search(position, player, budget)
        return elect(searches, self._options.vote == "weighted")

    def _sampler(self, position: Position, player: int) -> Sampler:
        return position.known_to(player).determinised

    def _tree(self, position: Position) -> JointTree:
        options = self._options
        if not position.estimates:
            return JointTree(options.exploration, _MAX_MOVES)
        horizon, tries = options.turns, options.playout_tries
        return JointTree(options.exploration, _MAX_MOVES, horizon=horizon, tries=tries)

    def _search(self, position: Position, player: int, budget: Budget) -> list[RootStats]:
        draw_state, tree = self._sampler(position, player), self._tree(position)
        rng, searches = np.random.default_rng(self._next_seed()), []
        for left in range(min(self._options.samples, budget.calls), 0, -1):
            tree.clear()
            sample = draw_state(rng)
            share = budget.share(self.calls_used, left)
            self.calls_used += tree.grow(sample, self._next_seed(), *share)
            searches.append(tree.move_stats(player))
        self._pooled = pooled(searches)
        return searches

    def _branches(self, position: Position, player: int, depth: int) -> list[Branch]:
        """Return the first moves alone, since the searches share no tree."""
        return [Branch(position.move_name(player, move), *it) for move, it in self._pooled.items()]


class FoMCTS(PlainMCTS):
    """Cheats: it searches the true state, with the hidden cards and the order of the draws."""

    name, _options = "fomcts", VotingOptions(samples=1)

    def _sampler(self, position: Position, player: int) -> Sampler:
        return lambda rng: position


class JointFlatMonteCarlo(PlainMCTS):
    """Follows each move equally often with random ones, and plays the best mean."""

    name = "flatmc"

    def _tree(self, position: Position) -> JointTree:
        tree = super()._tree(position)
        tree.memory.exploration, tree.memory.log_factor, tree.memory.tree_depth = 1e12, 2, 1
        return tree

    def _choose(self, position: Position, player: int, budget: Budget) -> int:
        self._search(position, player, budget)
        return max(self._pooled, key=lambda move: self._pooled[move].mean)
