"""Choose the test episodes, warn if they were trained on, and hand them to their kind's scorer."""

import warnings
from collections.abc import Callable, Iterable
from typing import Any

from fml.collecting.collect import collect_test_episodes
from fml.collecting.loading import columns_of, is_log, load_dataset
from fml.common.defaults import TEST_STEPS
from fml.evaluation.kinds import SCORERS
from fml.evaluation.metrics import ArrayEvaluation, Evaluation
from fml.evaluation.overlap import shares_episodes
from fml.evaluation.tally import HeldOut
from fml.models.custom import as_model
from fml.models.relatedness import require_related
from fml_datasets.dataset import Dataset
from fml_engine.contract.errors import InputError, require_kind
from fml_engine.contract.state import GameLike, require_game


def evaluate(
    model: Any,
    source: Any,
    *,
    levels: Iterable[int] | None = None,
    steps: int = TEST_STEPS,
    seed: int = 0,
    progress: Callable[[int, int], None] | None = None,
) -> Evaluation | ArrayEvaluation:
    """Score a model on a dataset or a log, or on `steps` transitions of random play in a game.

    `levels` are by default those that the model was not fitted on; a dataset that has no others
    is used whole. `progress` is called with the transitions done and their number.
    """
    model = as_model(model)
    if is_log(source, columns_of(model)):
        source = load_dataset(source, like=model)
    if not isinstance(source, Dataset):
        require_kind("source", source, GameLike, "what fml.load_game or fml.load_dataset returns")
        source = require_game(source)
    require_related(model, source)
    if levels is None:
        levels = [level for level in source.levels if level not in model.train_levels] or None
    if isinstance(source, Dataset):
        data = source if levels is None else source.select(levels=levels)
    elif levels is None:
        raise InputError(f"the model was fitted on every level of {source.name}; name the levels")
    else:
        data = collect_test_episodes(source, levels, steps, seed)
    if not len(data):
        raise InputError("the dataset holds no transitions; collect some first")

    scorer, game = SCORERS[data.kind], None if isinstance(source, Dataset) else source
    shares_levels = None if game is None else scorer.shares_levels
    if (shares_levels and shares_levels(model.data_, data)) or shares_episodes(model.data_, data):
        shared = "levels" if scorer.shares_levels else "episodes"
        cause = f"the model was fitted on {shared} that it is tested on"
        warnings.warn(f"{cause}, so the figures flatter it", stacklevel=2)
    return scorer.score(model, HeldOut(data, game, seed, progress))
