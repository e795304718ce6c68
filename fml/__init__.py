"""Learn the forward model of a game and plan with it."""

import ast
import functools
import importlib
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fml.common.version import __version__ as __version__

if TYPE_CHECKING:  # `__getattr__` runs these one by one, so `import fml` loads no heavy library
    from fml.agents.hyper.agent import HyperAgent
    from fml.agents.learning.agent import LearningAgent
    from fml.agents.play import play
    from fml.collecting.collect import collect
    from fml.collecting.loading import load_dataset
    from fml.evaluation.evaluate import evaluate
    from fml.experiments.compare import compare, load_comparison
    from fml.experiments.diagnose import diagnose
    from fml.experiments.learn import learn
    from fml.experiments.merge import merge_comparisons
    from fml.experiments.run import run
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
    from fml_engine.contract.gifs import save_gif
    from fml_engine.contract.observation import Observation
    from fml_search.best_first.planner import BestFirst
    from fml_search.mcts.planner import MCTS
    from fml_search.multiplayer.ensemble import Ensemble
    from fml_search.rhea import RHEA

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
    "LearningAgent",
    "Observation",
    "RuleModel",
    "TreeModel",
    "collect",
    "compare",
    "decompose",
    "diagnose",
    "evaluate",
    "fetch",
    "learn",
    "load_comparison",
    "load_dataset",
    "load_game",
    "load_model",
    "merge_comparisons",
    "parse_game",
    "play",
    "run",
    "save_gif",
    "to_gymnasium",
]


@functools.cache
def _modules() -> dict[str, str]:
    """Return the module of each name, as this file's import statements give it."""
    nodes = ast.walk(ast.parse(Path(__file__).read_bytes()))
    imports = (node for node in nodes if isinstance(node, ast.ImportFrom))
    return {alias.name: str(node.module) for node in imports for alias in node.names}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'fml' has no attribute {name!r}")
    return getattr(importlib.import_module(_modules()[name]), name)


def __dir__() -> list[str]:
    return sorted(__all__)
