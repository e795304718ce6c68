"""The one table of what an experiment does differently for each kind of observation."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from fml.evaluation.metrics import Evaluation
from fml.evaluation.objects.scorer import score_endings, unseen_types
from fml.models.model import Model
from fml_datasets.dataset import Dataset
from fml_datasets.episode import Episode
from fml_engine.contract.observation import Kind


class RunKind(NamedTuple):
    content: Callable[[Any], object]  # of an episode, to compare it with another
    # Amends an evaluation on random play, given the episodes of the true-model agent.
    amend: Callable[[Any, Model, Iterable[Episode]], None] | None = None
    has_levels: bool = False  # which `fml fit` names, unlike seeds or seats
    playable_by_hand: bool = False


def _score_planned_play(evaluation: Evaluation, model: Model, episodes: Iterable[Episode]) -> None:
    """Take the endings from planned play, since random play seldom wins."""
    planned = Dataset(episodes)
    evaluation.endings = score_endings(model, planned.episodes)
    evaluation.unseen_types = sorted({*evaluation.unseen_types, *unseen_types(model, planned)})


KINDS: dict[Kind, RunKind] = {
    "objects": RunKind(
        lambda episode: episode.frames, _score_planned_play, has_levels=True, playable_by_hand=True
    ),
    "arrays": RunKind(lambda episode: episode.actions.tolist()),
    "fluents": RunKind(lambda episode: episode.turns),
}
