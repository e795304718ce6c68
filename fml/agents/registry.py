"""All planners by name: those of `fml_search.registry`, and the two that need more of fml."""

from fml.agents.hyper.agent import HyperAgent
from fml.cards.agent import PredMCTS
from fml.common.defaults import PLANNER
from fml_engine.contract.custom import import_named, is_import_name
from fml_engine.contract.errors import InputError
from fml_engine.contract.state import Game
from fml_search import registry
from fml_search.base import BaseSearcher
from fml_search.baselines import RandomAgent
from fml_search.custom import CustomAgent
from fml_search.multiplayer.deepening import Deepening
from fml_search.multiplayer.uct import UCT
from fml_search.searcher import Searcher

AnyPlanner = BaseSearcher | RandomAgent | CustomAgent | HyperAgent  # type: ignore[type-arg]
Watchable = Searcher | HyperAgent | UCT | Deepening  # type: ignore[type-arg]  # can show a tree
PLANNERS = registry.PlannerTable[AnyPlanner](
    **registry.SINGLE_PLAYER,
    hyper=HyperAgent,
    **registry.PERFECT_INFORMATION,
    predmcts=PredMCTS,
    **registry.HIDDEN_INFORMATION,
    **registry.WITHOUT_SEARCH,
)
parse_planner, make_planner = PLANNERS.parse, PLANNERS.make


def default_planner(game: Game) -> str:
    """Return `mcts`, or in a GDL game the search that it would delegate to."""
    if game.split != "seats":
        return PLANNER
    return UCT.name if game.levels[1:] else Deepening.name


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
