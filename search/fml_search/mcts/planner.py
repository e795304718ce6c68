"""The planner `mcts`, which gives each world to the search that suits it."""

from typing import Any

from fml_engine.contract.bridge.state import Heuristic
from fml_engine.contract.multiplayer.seat import Seat
from fml_engine.contract.state import State
from fml_search.base import DEFAULT_CALLS, Branch
from fml_search.beam import BeamSearch
from fml_search.mcts.options import DEFAULT, PRESETS, MCTSOptions
from fml_search.mcts.tree_search import TreeSearch
from fml_search.multiplayer.deepening import Deepening
from fml_search.multiplayer.uct import UCT
from fml_search.multiplayer.voting import PlainMCTS
from fml_search.options import preset_named
from fml_search.searcher import Searcher
from fml_search.values import ValueSearch


class MCTS(Searcher[MCTSOptions]):
    """Open-loop tree search that plans on true and learned states alike.

    Give the budget of a move as `calls` to the model's step (900 by default) or as `ms` on a
    core. With `calls`, the same seed gives the same moves. `preset` is "sample", "maastcts2" or
    None for our strongest setting, and `options` change single parts of it. What it learns is
    kept until `reset`, or until it is given a state of an earlier tick.
    """

    name = "mcts"
    _delegate: TreeSearch | ValueSearch | BeamSearch

    def __init__(
        self,
        *,
        calls: int | None = None,
        ms: float | None = None,
        seed: int = 0,
        preset: str | None = None,
        heuristic: Heuristic | str | None = None,
        **options: Any,
    ) -> None:
        self._options, self._tree_search = preset_named(preset, PRESETS, DEFAULT), TreeSearch()
        super().__init__(calls=calls, ms=ms, seed=seed, heuristic=heuristic, **options)
        self._searches = ("mcts", "best_first") if self._options.graph_search else ("mcts",)

    @property
    def algorithm(self) -> str:
        """The search that chose the last action. Some worlds are handed over from the tree."""
        return (self._joint_searcher or self._delegate).name

    @property
    def waiting(self) -> bool:
        """Was the last action NIL only to gain time for searching a puzzle?"""
        return self._delegate.waiting

    @property
    def exhausted(self) -> bool:
        """Has it searched all that can be reached in a puzzle, and found nothing to gain?"""
        return self._tree_search.exhausted

    def _pick_delegate(self, state: State | Seat) -> None:
        """Card and GDL games get a multiplayer search, arrays the value search, objects the tree.

        Objects with no outcome to play for get the beam search.
        Only a search can tell that a world is a puzzle, so the tree itself hands those over.
        """
        if not isinstance(state, Seat):
            self._delegate = self._tree_search
            if self._options.value_search and state.kind != "objects":
                self._delegate = self._value_search
            elif self._options.value_search and not state.has_outcomes:
                self._delegate = self._beam_search
        elif self._options == DEFAULT and not self.heuristic:
            position = state.position
            planner = PlainMCTS if position.hides else UCT if position.roles[1:] else Deepening
            self._joint_searcher = planner(calls=self.calls, ms=self.ms, seed=self.seed)

    def _forget(self) -> None:
        self._tree_search.begin_episode(self._options)
        self._value_search = ValueSearch(self._options.value_discount)
        self._beam_search, self._delegate = BeamSearch(), self._tree_search
        self._last_calls = 0  # under a budget in ms, the estimate of the next move's

    def _forget_predictions(self) -> None:
        self._tree_search.forget_predictions()
        self._value_search = ValueSearch(self._options.value_discount)

    def _prepare(self, state: State) -> None:
        self._delegate.prepare(state, self.calls or self._last_calls or DEFAULT_CALLS)

    def _choose(self, arguments: tuple[Any, ...]) -> int:
        action, self._last_calls = self._delegate.choose(arguments), int(self._search.calls)
        return action

    def _branches(self, names: tuple[str, ...], depth: int) -> list[Branch]:
        return self._delegate.branches(names, depth)
