"""An episode's searches and boards, as `static/search.js` reads them."""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any

from fml.agents.registry import Watchable
from fml.report.replays import BoardDelta, board_delta, renumbered
from fml.report.trees import TreeLog
from fml_engine.contract.observation import Observation, as_objects
from fml_engine.contract.rendering.looks import looks_of
from fml_engine.contract.state import StateLike

MOST_CHANGES = 500_000  # to sprites, over an episode


class Watched:
    """Wraps a planner and logs its search tree after each move, outside its budget."""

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


def fluent_states(observations: Iterable[Observation]) -> dict[str, Any]:
    """Show each state as its fluents, and each action as the joint move."""
    turns = [seen.turn for seen in observations if seen.turn]
    actions = [", ".join(turn.moves) for turn in turns[1:]]
    return {"turn": turns[0], "data": {"fluents": [it.fluents for it in turns], "actions": actions}}


def board_states(observations: Iterable[Observation]) -> dict[str, Any]:
    """Show each state as a board. Values and grids are drawn as objects."""
    frames = map(as_objects, observations)
    looks = looks_of(start := next(frames))
    boards = _record_boards(chain([start], frames), list(looks))
    drawn = {number for board in boards for number in board.changed[1]}
    return {
        "turn": None,
        "start": start,
        "boards": len(boards),
        "legend": [look for number, look in enumerate(looks.values()) if number in drawn],
        "data": {"looks": list(looks.values()), "boards": boards},
    }


def _record_boards(observations: Iterable[Observation], names: Sequence[str]) -> list[BoardDelta]:
    """Return each board as changes to the one before, for as many ticks as there is room."""
    numbers = {name: number for number, name in enumerate(names)}
    boards: list[BoardDelta] = []
    earlier, changes = None, 0
    for seen in observations:
        board = renumbered(seen, numbers)
        boards.append(board_delta(seen, board[:0] if earlier is None else earlier, board))
        earlier = board
        changes += len(boards[-1].changed[0]) + len(boards[-1].gone)
        if changes > MOST_CHANGES:
            break
    return boards
