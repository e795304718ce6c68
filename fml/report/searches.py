"""An episode's searches and boards, as `static/search.js` reads them."""

from collections.abc import Iterable, Sequence

from fml.agents.registry import Watchable
from fml.report.replays import Side, renumbered, side
from fml.report.trees import TreeLog
from fml_engine.contract.observation import Observation
from fml_engine.contract.state import StateLike

MOST_CHANGES = 500_000  # to sprites, over an episode


class Watched:
    """A planner that logs each search of the planner inside it, outside that one's budget."""

    def __init__(self, planner: Watchable) -> None:
        self.planner = planner
        self.reset()

    def reset(self) -> None:
        self.planner.reset()
        self.log = TreeLog()
        self.calls: list[int] = []

    def act(self, state: StateLike) -> str:
        action = self.planner.act(state)
        self.calls.append(self.planner.calls_used)
        self.log.add(self.planner.last_search)
        return action


def record_boards(observations: Iterable[Observation], names: Sequence[str]) -> list[Side]:
    """Return each board as changes to the one before, for as many ticks as there is room."""
    numbers = {name: number for number, name in enumerate(names)}
    boards: list[Side] = []
    earlier, changes = None, 0
    for seen in observations:
        board = renumbered(seen, numbers)
        boards.append(side(seen, board[:0] if earlier is None else earlier, board))
        earlier = board
        changes += len(boards[-1].changed[0]) + len(boards[-1].gone)
        if changes > MOST_CHANGES:
            break
    return boards
