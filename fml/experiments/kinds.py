"""The one table of what a run does differently for each kind of observation."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from fml.evaluation.metrics import Evaluation
from fml.evaluation.objects.scorer import score_endings, unseen_types
from fml.models.model import Model
from fml_datasets.dataset import Dataset
from fml_datasets.episode import Episode
from fml_engine.contract.observation import Kind


class RunKind(NamedTuple):
    content: Callable[[Any], object]  # of an episode; with its origin, it tells equal ones
    # Amends an evaluation on random play, given the episodes of the true-model agent.
    amend: Callable[[Any, Model, Iterable[Episode]], None] | None = None


def _score_planned_play(evaluation: Evaluation, model: Model, episodes: Iterable[Episode]) -> None:
    """Take the endings from planned play, since random play seldom wins."""
    planned = Dataset(episodes)
    evaluation.endings = score_endings(model, planned.episodes)
    evaluation.unseen_types = sorted({*evaluation.unseen_types, *unseen_types(model, planned)})


KINDS: dict[Kind, RunKind] = {
    "objects": RunKind(lambda episode: episode.frames, _score_planned_play),
    "arrays": RunKind(lambda episode: episode.actions.tolist()),
    "fluents": RunKind(lambda episode: episode.turns),
}
