"""Count-based exploration of a GDL game: play the move that was tried least in this state."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from fml.agents.policies import Explorer, Memory, Policy, Start
from fml_datasets.fluents.episode import FluentEpisode

Counts = Counter[tuple[tuple[str, ...], int, str]]
"""How often a move was played, by the state's fluents, the player and the move."""


class FluentExplorer(Explorer):
    """Counts the moves of all roles in the episodes, so it needs no memory to resume."""

    def __init__(self, memory: Memory) -> None:
        self._counts: Counts = Counter()
        self._episodes_counted = 0

    def begin(self, start: Start, earlier: Sequence[FluentEpisode]) -> Policy:
        for episode in earlier[self._episodes_counted :]:
            for before, after in pairwise(episode.turns):
                self._counts.update((before.fluents, *it) for it in enumerate(after.moves))
        self._episodes_counted = len(earlier)
        return LeastTriedPolicy(start, self._counts)


class LeastTriedPolicy(Policy):
    """Picks uniformly among the moves with the lowest count."""

    def __init__(self, start: Start, counts: Counts) -> None:
        super().__init__(start)
        self._counts = counts

    def act(self) -> str:
        turn = self._seen.turn
        assert turn
        counts = {it: self._counts[turn.fluents, turn.player, it] for it in self._seen.actions}
        least = min(counts.values())
        return self._rng.choice([move for move, count in counts.items() if count == least])
