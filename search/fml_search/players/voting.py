"""Searches in sampled states, and their vote (Dockhorn, Frick, Akkaya and Kruse, 2018)."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import Annotated, Literal

import msgspec
import numpy as np

from fml_engine.contract.players.position import Position
from fml_search.options import Weight
from fml_search.players.searcher import Budget, JointSearcher
from fml_search.players.tree import JointTree, Tally

Guess = Callable[[np.random.Generator], Position]
Count = Annotated[int, msgspec.Meta(ge=1, le=10_000)]
_MOST_MOVES = 10_000  # of a playout


class VotingOptions(msgspec.Struct, frozen=True):
    samples: Count = 5
    vote: Literal["weighted", "plain"] = "weighted"
    exploration: Weight = 10.0
    turns: Count = 4
    playout_tries: Count = 5


def elect(searches: Sequence[Mapping[int, Tally]], weighted: bool) -> int:
    """Each search votes for its most visited move. Ties go to the most visits in all."""
    votes, visits = defaultdict[int, float](float), defaultdict[int, int](int)
    for tallies in searches:
        choice = max(tallies, key=tallies.__getitem__)
        votes[choice] += tallies[choice].mean if weighted else 1
        for move, tally in tallies.items():
            visits[move] += tally.visits
    return max(votes, key=lambda move: (votes[move], visits[move]))


class PlainMCTS(JointSearcher[VotingOptions]):
    """Shares the budget among searches in states that are guessed at random."""

    name, options = "plainmcts", VotingOptions()

    def _choose(self, position: Position, player: int, budget: Budget) -> int:
        searches = self._search(position, player, budget)
        return elect(searches, self.options.vote == "weighted")

    def _sampler(self, position: Position, player: int) -> Guess:
        return position.known_to(player).guessed

    def _tree(self, position: Position) -> JointTree:
        it = self.options
        if not position.estimates:
            return JointTree(it.exploration, _MOST_MOVES)
        return JointTree(it.exploration, _MOST_MOVES, horizon=it.turns, tries=it.playout_tries)

    def _search(self, position: Position, player: int, budget: Budget) -> list[dict[int, Tally]]:
        guess, tree = self._sampler(position, player), self._tree(position)
        chance, searches = np.random.default_rng(self._next_seed()), []
        for left in range(min(self.options.samples, budget.calls), 0, -1):
            tree.clear()
            sample = guess(chance)
            share = budget.share(self.calls_used, left)
            self.calls_used += tree.grow(sample, self._next_seed(), *share)
            searches.append(tree.tallies(player))
        return searches


class FoMCTS(PlainMCTS):
    """Cheats: it searches the true state, with the hidden cards and the order of the draws."""

    name, options = "fomcts", VotingOptions(samples=1)

    def _sampler(self, position: Position, player: int) -> Guess:
        return lambda chance: position


class FlatGuesser(PlainMCTS):
    """Follows each move equally often with random ones, and plays the best mean."""

    name = "flatmc"

    def _tree(self, position: Position) -> JointTree:
        tree = super()._tree(position)
        tree.work.exploration, tree.work.log_factor, tree.work.tree_depth = 1e12, 2, 1
        return tree

    def _choose(self, position: Position, player: int, budget: Budget) -> int:
        searches = self._search(position, player, budget)

        def mean(move: int) -> float:
            visits = sum(it[move].visits for it in searches)
            return sum(it[move].visits * it[move].mean for it in searches) / max(visits, 1)

        return max(searches[0], key=mean)
