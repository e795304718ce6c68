"""Searches in sampled states, and their vote (Dockhorn, Frick, Akkaya and Kruse, 2018)."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import Annotated, Literal

import msgspec
import numpy as np

from fml_engine.contract.multiplayer.position import Position
from fml_search.base import Branch
from fml_search.multiplayer.searcher import Budget, JointSearcher
from fml_search.multiplayer.tree import JointTree, Tally
from fml_search.options import Weight

Sampler = Callable[[np.random.Generator], Position]
Count = Annotated[int, msgspec.Meta(ge=1, le=10_000)]
_MOST_MOVES = 10_000  # of a playout


class VotingOptions(msgspec.Struct, frozen=True):
    samples: Count = 5
    vote: Literal["weighted", "plain"] = "weighted"
    exploration: Weight = 10.0
    turns: Count = 4
    playout_tries: Count = 5


def pooled(searches: Sequence[Mapping[int, Tally]]) -> dict[int, Tally]:
    visits, totals = defaultdict[int, int](int), defaultdict[int, float](float)
    for move, tally in (it for tallies in searches for it in tallies.items()):
        visits[move] += tally.visits
        totals[move] += tally.visits * tally.mean
    return {move: Tally(count, totals[move] / max(count, 1)) for move, count in visits.items()}


def elect(searches: Sequence[Mapping[int, Tally]], weighted: bool) -> int:
    """Each search votes for its most visited move. Ties go to the most visits in all."""
    votes, in_all = defaultdict[int, float](float), pooled(searches)
    for tallies in searches:
        choice = max(tallies, key=tallies.__getitem__)
        votes[choice] += tallies[choice].mean if weighted else 1
    return max(votes, key=lambda move: (votes[move], in_all[move].visits))


class PlainMCTS(JointSearcher[VotingOptions]):
    """Shares the budget among searches in states that are guessed at random."""

    name, _options = "plainmcts", VotingOptions()

    def _choose(self, position: Position, player: int, budget: Budget) -> int:
        searches = self._search(position, player, budget)
        return elect(searches, self._options.vote == "weighted")

    def _sampler(self, position: Position, player: int) -> Sampler:
        return position.known_to(player).determinised

    def _tree(self, position: Position) -> JointTree:
        it = self._options
        if not position.estimates:
            return JointTree(it.exploration, _MOST_MOVES)
        return JointTree(it.exploration, _MOST_MOVES, horizon=it.turns, tries=it.playout_tries)

    def _search(self, position: Position, player: int, budget: Budget) -> list[dict[int, Tally]]:
        guess, tree = self._sampler(position, player), self._tree(position)
        chance, searches = np.random.default_rng(self._next_seed()), []
        for left in range(min(self._options.samples, budget.calls), 0, -1):
            tree.clear()
            sample = guess(chance)
            share = budget.share(self.calls_used, left)
            self.calls_used += tree.grow(sample, self._next_seed(), *share)
            searches.append(tree.tallies(player))
        self._pooled = pooled(searches)
        return searches

    def _branches(self, position: Position, player: int, depth: int) -> list[Branch]:
        """The searches share no tree, so these are the first moves alone."""
        return [Branch(position.move_name(player, move), *it) for move, it in self._pooled.items()]


class FoMCTS(PlainMCTS):
    """Cheats: it searches the true state, with the hidden cards and the order of the draws."""

    name, _options = "fomcts", VotingOptions(samples=1)

    def _sampler(self, position: Position, player: int) -> Sampler:
        return lambda chance: position


class JointFlatMonteCarlo(PlainMCTS):
    """Follows each move equally often with random ones, and plays the best mean."""

    name = "flatmc"

    def _tree(self, position: Position) -> JointTree:
        tree = super()._tree(position)
        tree.work.exploration, tree.work.log_factor, tree.work.tree_depth = 1e12, 2, 1
        return tree

    def _choose(self, position: Position, player: int, budget: Budget) -> int:
        self._search(position, player, budget)
        return max(self._pooled, key=lambda move: self._pooled[move].mean)
