"""Planners by name. Options follow after commas: `rhea,length=14,shift_buffer=true`."""

from collections.abc import Callable
from functools import partial
from typing import Any

from fml.agents.hyper.agent import HyperAgent
from fml.cards.agent import PredMCTS
from fml.common.defaults import PLANNER
from fml.common.levels import are_seats
from fml_engine.contract.custom import import_named, is_import_name
from fml_engine.contract.errors import InputError, suggest
from fml_engine.contract.options import parse_options
from fml_engine.contract.state import Game
from fml_search.base import Searcher
from fml_search.baselines import OLETS, FlatMonteCarlo, OneStep, RandomAgent, RandomSearch
from fml_search.best_first import BestFirst
from fml_search.custom import CustomAgent, budget_of
from fml_search.mcts import MCTS
from fml_search.multiplayer.deepening import Deepening
from fml_search.multiplayer.searcher import JointSearcher
from fml_search.multiplayer.turns import TurnSearch
from fml_search.multiplayer.uct import UCT
from fml_search.multiplayer.voting import FoMCTS, PlainMCTS
from fml_search.rhea import RHEA

AnyPlanner = Searcher | RandomAgent | CustomAgent | HyperAgent | JointSearcher  # type: ignore[type-arg]
Watchable = Searcher | HyperAgent | UCT | Deepening  # those that can show a tree
PLANNERS: dict[str, Callable[..., AnyPlanner]] = {
    "mcts": MCTS,
    "maastcts2": partial(MCTS, preset="maastcts2"),
    "sample": partial(MCTS, preset="sample"),
    "rhea": RHEA,
    "olets": OLETS,
    "randomsearch": RandomSearch,
    "flatmc": FlatMonteCarlo,
    "onestep": OneStep,
    "bestfirst": BestFirst,
    "hyper": HyperAgent,
    "uct": UCT,
    "deepening": Deepening,
    "predmcts": PredMCTS,
    "plainmcts": PlainMCTS,
    "fomcts": FoMCTS,
    "exhaustive": TurnSearch,
    "random": RandomAgent,
}


def default_planner(game: Game) -> str:
    """In a GDL game, the one that `mcts` would hand over to."""
    if not are_seats(game):
        return PLANNER
    return UCT.name if game.levels[1:] else Deepening.name


def parse_planner(text: str) -> tuple[str, dict[str, Any]]:
    """Return the name and the options."""
    name, options = parse_options(text, "planner")
    if is_import_name(name):
        return name, options
    if name.lower() not in PLANNERS:
        way_out = "write your own as module:Class" if "." in name else suggest(name, PLANNERS)
        raise InputError(f"unknown planner {name!r}; {way_out}")
    return name.lower(), options


def make_planner(
    text: str, *, calls: int | None = None, ms: float | None = None, seed: int = 0, **more: Any
) -> AnyPlanner:
    """A budget among the options in `text` takes the place of `calls` and `ms`."""
    name, options = parse_planner(text)
    options |= more
    if "seed" in options:
        raise InputError(f"planner {text!r}: leave out the seed, which each episode sets")
    if "self" in options:  # no constructor can be given that keyword
        raise InputError(f"planner {text!r}: unknown option 'self'; leave it out")
    if is_import_name(name):
        agent = import_named(name)
        return CustomAgent(agent, seed, budget_of(agent, calls, ms, options))
    if name == "random":
        if options:
            raise InputError(f"planner {text!r}: the random agent has no options; leave them out")
        return RandomAgent(seed=seed)
    if not options.keys() & {"calls", "ms"}:
        options |= {"calls": calls, "ms": ms}
    try:
        return PLANNERS[name](seed=seed, **options)
    except InputError as error:
        raise InputError(f"planner {text!r}: {error}") from None


def as_planner(given: object, seed: int) -> AnyPlanner:
    """Take a name, one of our planners, or a user's agent or its class.

    Here a user's agent has no budget unless its options name one.
    """
    if isinstance(given, str):
        name, options = parse_planner(given)
        if is_import_name(name) and "seed" not in options:
            return CustomAgent(import_named(name), seed, options)
        return make_planner(given, seed=seed)
    if isinstance(given, AnyPlanner):
        return given
    if not hasattr(given, "act") or (isinstance(given, type) and given in PLANNERS.values()):
        way_out = "fml.MCTS(...), 'random', or an object with act(state)"
        raise InputError(f"planner is {given!r:.60}; pass {way_out}")
    return CustomAgent(given, seed)
