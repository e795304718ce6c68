"""The one table that says how each kind of observation is scored."""

from collections.abc import Callable
from typing import NamedTuple

from fml.evaluation.arrays import array_keys, score_arrays
from fml.evaluation.fluents import fluent_keys, score_fluents
from fml.evaluation.metrics import ArrayEvaluation, Evaluation, ProbabilityScores
from fml.evaluation.objects.scorer import score_objects
from fml.evaluation.objects.states import object_keys, shares_levels
from fml.evaluation.probabilities import array_probabilities, object_probabilities
from fml.evaluation.tally import HeldOut, TransitionKeys
from fml.models.custom import AnyModel
from fml_datasets.dataset import Dataset
from fml_engine.contract.observation import Kind


class Scorer(NamedTuple):
    score: Callable[[AnyModel, HeldOut], Evaluation | ArrayEvaluation]
    # These two are given the training data and the test data, to find an overlap.
    transition_keys: Callable[[Dataset, Dataset], TransitionKeys]
    shares_levels: Callable[[Dataset, Dataset], bool] | None = None  # if the kind has levels
    probabilities: Callable[[AnyModel, HeldOut], ProbabilityScores | None] = lambda *_: None


SCORERS: dict[Kind, Scorer] = {
    "objects": Scorer(score_objects, object_keys, shares_levels, object_probabilities),
    "arrays": Scorer(score_arrays, array_keys, probabilities=array_probabilities),
    "fluents": Scorer(score_fluents, fluent_keys),
}
