"""The result of an episode, and figures over several."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

import msgspec

from fml.common.intervals import Estimate, mean_of
from fml_engine.contract.observation import Observation, Outcome
from fml_engine.contract.state import Game

DIFFERENT_SEARCHES = "The agents used different searches, which affects retention as well."
_TREE_SEARCH = "tree search"  # the algorithm of MCTS when it delegates to no other


class Result(msgspec.Struct, frozen=True, omit_defaults=True):
    """One finished episode. Its level, seed and actions are enough to play it again."""

    level: int
    seed: int
    outcome: Outcome
    score: float
    actions: Sequence[str]
    choice: str | None = None  # what a hyper-agent played with, and why
    illegal_moves: int | None = None  # on a model of a GDL game; random legal ones replaced them
    algorithms: dict[str, int] | None = None  # moves by algorithm, if MCTS delegated any

    def __repr__(self) -> str:
        return f"Result(won={self.won}, score={self.score:g}, ticks={self.ticks})"

    @property
    def won(self) -> bool:
        return self.outcome == "win"

    @property
    def ticks(self) -> int:
        return len(self.actions)

    def observations(self, game: Game) -> Iterator[Observation]:
        """Play the episode again in its game: what was seen at the start and after each tick."""
        state = game.reset(self.level, self.seed)
        yield state.observe()
        for action in self.actions:
            state.step(action)
            yield state.observe()


def count_algorithms(algorithms: Sequence[str | None]) -> dict[str, int] | None:
    """Count the moves by the algorithm that made each. None if the tree search made them all."""
    moves = Counter(it for it in algorithms if it)
    return dict(moves) if moves.keys() - {_TREE_SEARCH} else None


def moves_by_algorithm(played: Sequence[Result]) -> dict[str, int]:
    """Sum `Result.algorithms` over episodes, the most used first. Empty if MCTS never delegated."""
    if not any(it.algorithms for it in played):
        return {}
    moves = Counter[str]()
    for it in played:
        moves.update(it.algorithms or {_TREE_SEARCH: it.ticks})
    return dict(moves.most_common())


def searches_differ(played: Mapping[str, Sequence[Result]]) -> bool:
    """Tell whether the learned and the true-model agent made most moves with different searches."""
    if not (played.get("learned") and played.get("true")):
        return False
    moves = (moves_by_algorithm(played[agent]) for agent in ("learned", "true"))
    return len({next(iter(it), _TREE_SEARCH) for it in moves}) > 1


def mean_returns(played: Mapping[str, Sequence[Result]]) -> dict[str, Estimate]:
    """Estimate each agent's mean return in one game. All returns tell how far any may lie."""
    seen = [it.score for results in played.values() for it in results]
    return {name: mean_of([it.score for it in results], seen) for name, results in played.items()}
