"""Planners by name. Options follow after commas: `rhea,length=14,shift_buffer=true`.

A new planner is one line in one of the tables below.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

from fml_engine.contract.custom import import_named, is_import_name
from fml_engine.contract.errors import InputError, suggest
from fml_engine.contract.options import parse_options
from fml_search.baselines import OLETS, FlatMonteCarlo, OneStep, RandomAgent, RandomSearch
from fml_search.best_first.planner import BestFirst
from fml_search.custom import CustomAgent, budget_of
from fml_search.mcts.planner import MCTS
from fml_search.multiplayer.deepening import Deepening
from fml_search.multiplayer.searcher import JointSearcher
from fml_search.multiplayer.turns import TurnSearch
from fml_search.multiplayer.uct import UCT
from fml_search.multiplayer.voting import FoMCTS, PlainMCTS
from fml_search.rhea import RHEA
from fml_search.searcher import Searcher

P = TypeVar("P")


class PlannerTable(dict[str, Callable[..., P]]):
    """Constructors by name. A name may also be `module:Class`, for a user's agent."""

    def parse(self, text: str) -> tuple[str, dict[str, Any]]:
        """Return the planner's name and its options."""
        name, options = parse_options(text, "planner")
        if is_import_name(name):
            return name, options
        if name.lower() not in self:
            way_out = "write your own as module:Class" if "." in name else suggest(name, self)
            raise InputError(f"unknown planner {name!r}; {way_out}")
        return name.lower(), options

    def make(
        self,
        text: str,
        /,
        *,
        calls: int | None = None,
        ms: float | None = None,
        seed: int = 0,
        **more: Any,
    ) -> P | CustomAgent:
        """Make the planner. A budget among the options in `text` replaces `calls` and `ms`."""
        name, options = self.parse(text)
        options |= more
        if "seed" in options:
            raise InputError(f"planner {text!r}: leave out the seed, which each episode sets")
        if "self" in options:  # no constructor can be given that keyword
            raise InputError(f"planner {text!r}: unknown option 'self'; leave it out")
        if is_import_name(name):
            agent = import_named(name)
            return CustomAgent(agent, seed, budget_of(agent, calls, ms, options))
        try:
            if name == RandomAgent.name:
                if options:
                    raise InputError("the random agent has no options; leave them out")
            elif not options.keys() & {"calls", "ms"}:
                options |= {"calls": calls, "ms": ms}
            return self[name](seed=seed, **options)
        except InputError as error:
            raise InputError(f"planner {text!r}: {error}") from None


SINGLE_PLAYER = PlannerTable[Searcher[Any]](
    mcts=MCTS,
    maastcts2=partial(MCTS, preset="maastcts2"),
    sample=partial(MCTS, preset="sample"),
    rhea=RHEA,
    olets=OLETS,
    randomsearch=RandomSearch,
    flatmc=FlatMonteCarlo,
    onestep=OneStep,
    bestfirst=BestFirst,
)
PERFECT_INFORMATION = PlannerTable[JointSearcher[Any]](uct=UCT, deepening=Deepening)
HIDDEN_INFORMATION = PlannerTable[JointSearcher[Any]](
    plainmcts=PlainMCTS, fomcts=FoMCTS, exhaustive=TurnSearch
)
WITHOUT_SEARCH = {"random": RandomAgent}
