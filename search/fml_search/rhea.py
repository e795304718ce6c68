"""The planner `rhea`: rolling horizon evolution. `compiled/rhea/` describes the algorithm."""

from typing import Annotated, Any, Literal

import msgspec
import numpy as np

from fml_engine.contract.bridge.state import Heuristic
from fml_search.base import Branch
from fml_search.compiled.rhea.layout import ARM, FIRST_ACTION, MAX_LENGTH, NODE, PLAN, Evolution
from fml_search.open_loop import OpenLoopSearcher
from fml_search.options import preset_named
from fml_search.table_tree import TableTree


class RHEAOptions(msgspec.Struct, frozen=True):
    population: Annotated[int, msgspec.Meta(ge=1, le=1_000)] = 5
    length: Annotated[int, msgspec.Meta(ge=1, le=MAX_LENGTH)] = 10
    bandit_mutation: bool = False
    statistical_tree: bool = False
    tree_choice: Literal["visits", "ucb"] = "visits"
    shift_buffer: bool = False
    rollouts: Annotated[int, msgspec.Meta(ge=0, le=1_000)] = 0


PRESETS = {"vanilla": RHEAOptions()}
DEFAULT = RHEAOptions(shift_buffer=True, rollouts=1)


class RHEA(OpenLoopSearcher[RHEAOptions]):
    """Evolves plans, with the enhancements of Gaina, Lucas and Perez-Liebana (CIG 2017)."""

    name, _searches = "rhea", ("rhea",)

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
        self._options = preset_named(preset, PRESETS, DEFAULT)
        super().__init__(calls=calls, ms=ms, seed=seed, heuristic=heuristic, **options)

    def _allocate(self, actions: int) -> None:
        from fml_search.compiled.rhea.evolution import evolve  # compiles on import

        options = self._options
        self._entry: Any = evolve
        self._tree = TableTree(NODE, actions, None if options.statistical_tree else 1)
        self._evolution = Evolution(
            population=options.population,
            length=options.length,
            rollouts=options.rollouts,
            bandit_mutation=options.bandit_mutation,
            statistical_tree=options.statistical_tree,
            choose_by_ucb=options.tree_choice == "ucb",
            plans=np.zeros(2 * options.population + 1, PLAN),
            first_actions=np.zeros(actions, FIRST_ACTION),
            position_arms=np.zeros(options.length, ARM),
            action_arms=np.zeros((options.length, actions), ARM),
            nodes=self._tree.nodes,
            children=self._tree.children,
            tree_size=self._tree.size,
            spare=np.empty_like(self._work),
        )

    def _move(self, arguments: tuple[Any, ...], played: int | None) -> int:
        shifting = self._options.shift_buffer and played is not None
        if self._options.statistical_tree:
            self._tree.keep(played if shifting else None, self._legal)
        return int(self._entry(*arguments, self._evolution, shifting))

    def _branches(self, names: tuple[str, ...], depth: int) -> list[Branch]:
        if self._options.statistical_tree:
            return self._tree.branches(names, depth, lambda node: node.total / node.visits)
        best = self._evolution.plans[0]
        rest: list[Branch] = []
        for gene in best.genes[1 : min(depth, best.played)][::-1]:
            rest = [Branch(names[gene], 1.0, float(best.fitness), ("best plan",), rest)]
        branches = []
        for action, first in enumerate(self._evolution.first_actions):
            if first.evaluations and depth > 0:
                branches.append(Branch(names[action], float(first.evaluations), float(first.best)))
                if action == best.genes[0]:
                    branches[-1].notes, branches[-1].children = ("best plan",), rest
        return branches
