"""Learn the forward model of a game and plan with it."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from fml.collecting.collect import collect
    from fml.comparing.comparison import compare, load_comparison
    from fml.comparing.merging import merge_comparisons
    from fml.evaluation.scoring import evaluate
    from fml.exporting import to_gymnasium
    from fml.games import load_game, parse_game
    from fml.gvgai.fetching import fetch
    from fml.hyper.agent import HyperAgent
    from fml.loading import load_dataset
    from fml.models.bayes import BayesNetModel
    from fml.models.decomposition import decompose
    from fml.models.knowledge import KnowledgeBaseModel
    from fml.models.learners import load_model
    from fml.models.rules import RuleModel
    from fml.models.trees import TreeModel
    from fml.playing import play
    from fml_datasets.dataset import Dataset
    from fml_engine.contract.errors import InputError
    from fml_engine.contract.observation import Observation
    from fml_engine.contract.rendering.gifs import save_gif
    from fml_search.best_first import BestFirst
    from fml_search.mcts import MCTS
    from fml_search.players.ensemble import Ensemble
    from fml_search.rhea import RHEA

__version__ = "0.1.0"

# Imported on first use, so that `import fml` and `fml --help` load no heavy library.
_HOMES = {
    "BayesNetModel": "fml.models.bayes",
    "BestFirst": "fml_search.best_first",
    "Dataset": "fml_datasets.dataset",
    "Ensemble": "fml_search.players.ensemble",
    "HyperAgent": "fml.hyper.agent",
    "InputError": "fml_engine.contract.errors",
    "KnowledgeBaseModel": "fml.models.knowledge",
    "MCTS": "fml_search.mcts",
    "Observation": "fml_engine.contract.observation",
    "RHEA": "fml_search.rhea",
    "RuleModel": "fml.models.rules",
    "TreeModel": "fml.models.trees",
    "collect": "fml.collecting.collect",
    "compare": "fml.comparing.comparison",
    "decompose": "fml.models.decomposition",
    "evaluate": "fml.evaluation.scoring",
    "fetch": "fml.gvgai.fetching",
    "load_comparison": "fml.comparing.comparison",
    "load_dataset": "fml.loading",
    "load_game": "fml.games",
    "load_model": "fml.models.learners",
    "merge_comparisons": "fml.comparing.merging",
    "parse_game": "fml.games",
    "play": "fml.playing",
    "save_gif": "fml_engine.contract.rendering.gifs",
    "to_gymnasium": "fml.exporting",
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
