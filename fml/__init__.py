"""Learn the forward model of a game and plan with it."""

import importlib
from typing import TYPE_CHECKING, Any

from fml.common.version import __version__ as __version__

if TYPE_CHECKING:
    from fml.agents.hyper.agent import HyperAgent
    from fml.agents.play import play
    from fml.collecting.collect import collect
    from fml.collecting.loading import load_dataset
    from fml.evaluation.evaluate import evaluate
    from fml.experiments.compare import compare, load_comparison
    from fml.experiments.merge import merge_comparisons
    from fml.games.gvgai.fetching import fetch
    from fml.games.gymnasium.export import to_gymnasium
    from fml.games.registry import load_game, parse_game
    from fml.models.decomposition import decompose
    from fml.models.learners.bayes_net import BayesNetModel
    from fml.models.learners.knowledge_base import KnowledgeBaseModel
    from fml.models.learners.registry import load_model
    from fml.models.learners.rules import RuleModel
    from fml.models.learners.trees import TreeModel
    from fml_datasets.dataset import Dataset
    from fml_engine.contract.errors import InputError
    from fml_engine.contract.observation import Observation
    from fml_engine.contract.rendering.gifs import save_gif
    from fml_search.best_first import BestFirst
    from fml_search.mcts import MCTS
    from fml_search.multiplayer.ensemble import Ensemble
    from fml_search.rhea import RHEA

# Imported on first use, so that `import fml` and `fml --help` load no heavy library.
_HOMES = {
    "BayesNetModel": "fml.models.learners.bayes_net",
    "BestFirst": "fml_search.best_first",
    "Dataset": "fml_datasets.dataset",
    "Ensemble": "fml_search.multiplayer.ensemble",
    "HyperAgent": "fml.agents.hyper.agent",
    "InputError": "fml_engine.contract.errors",
    "KnowledgeBaseModel": "fml.models.learners.knowledge_base",
    "MCTS": "fml_search.mcts",
    "Observation": "fml_engine.contract.observation",
    "RHEA": "fml_search.rhea",
    "RuleModel": "fml.models.learners.rules",
    "TreeModel": "fml.models.learners.trees",
    "collect": "fml.collecting.collect",
    "compare": "fml.experiments.compare",
    "decompose": "fml.models.decomposition",
    "evaluate": "fml.evaluation.evaluate",
    "fetch": "fml.games.gvgai.fetching",
    "load_comparison": "fml.experiments.compare",
    "load_dataset": "fml.collecting.loading",
    "load_game": "fml.games.registry",
    "load_model": "fml.models.learners.registry",
    "merge_comparisons": "fml.experiments.merge",
    "parse_game": "fml.games.registry",
    "play": "fml.agents.play",
    "save_gif": "fml_engine.contract.rendering.gifs",
    "to_gymnasium": "fml.games.gymnasium.export",
}
__all__ = [
    "MCTS",
    "RHEA",
    "BayesNetModel",
    "BestFirst",
    "Dataset",
    "Ensemble",
    "HyperAgent",
    "InputError",
    "KnowledgeBaseModel",
    "Observation",
    "RuleModel",
    "TreeModel",
    "collect",
    "compare",
    "decompose",
    "evaluate",
    "fetch",
    "load_comparison",
    "load_dataset",
    "load_game",
    "load_model",
    "merge_comparisons",
    "parse_game",
    "play",
    "save_gif",
    "to_gymnasium",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'fml' has no attribute {name!r}")
    return getattr(importlib.import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return sorted(__all__)
