"""Explore a GDL game: in each state, play the move that was tried least there."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from fml.collecting.policies import Policy, Start
from fml_datasets.dataset import AnyEpisode
from fml_engine.contract.observation import Observation


class Variety:
    """It counts in the episodes themselves, so it needs no memory to resume."""

    def __init__(self) -> None:
        self._tried: Counter[tuple[tuple[str, ...], int, str]] = Counter()
        self._counted = 0  # episodes

    def begin(self, start: Start, earlier: Sequence[AnyEpisode]) -> Policy:
        for match in earlier[self._counted :]:
            for before, after in pairwise(match.turns):
                self._tried.update((before.fluents, *it) for it in enumerate(after.moves))
        self._counted, self._chance, self._seen = len(earlier), start.chance, start.first
        return self

    def end(self, episodes: Sequence[AnyEpisode]) -> None:
        pass

    def act(self) -> str:
        turn = self._seen.turn
        assert turn
        counts = {it: self._tried[turn.fluents, turn.player, it] for it in self._seen.actions}
        least = min(counts.values())
        return self._chance.choice([move for move, count in counts.items() if count == least])

    def see(self, after: Observation) -> None:
        self._seen = after
