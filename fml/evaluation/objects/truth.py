"""An episode as arrays, to which the predictions from any of its ticks are compared at once."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fml.evaluation.objects.deltas import Integers, pose_sums
from fml.models.core.spans import Predictions
from fml_datasets.objects.episode import ObjectEpisode
from fml_engine.contract.deltas import Deltas
from fml_engine.contract.observation import OUTCOME_CODES

PARTS = "score", "resources", "outcome"


class Errors(NamedTuple):
    types: NDArray[np.bool_]  # [predictions, types]: the places or headings are wrong
    parts: NDArray[np.bool_]  # [predictions, `PARTS`]

    @property
    def exact(self) -> NDArray[np.bool_]:
        return np.asarray(~(self.types.any(axis=1) | self.parts.any(axis=1)))


class Truth:
    """`type_names` are the episode's, followed by those that only predictions have."""

    def __init__(self, episode: ObjectEpisode) -> None:
        self.type_names, self._deltas, frames = (
            list(episode.type_names),
            episode.deltas(),
            episode.frames,
        )
        added = pose_sums(self._deltas, len(episode), len(self.type_names))
        self._poses = np.vstack([np.zeros_like(added[:1]), added.cumsum(axis=0)])  # [frames, types]
        self._scores, held = np.array([it.score for it in frames]), [it.resources for it in frames]
        self._held = {
            name: np.array([it.get(name, 0) for it in held], float) for name in set().union(*held)
        }
        self._outcomes = np.zeros(len(frames), int)
        self._outcomes[-1] = OUTCOME_CODES[episode.outcome]

    def deltas(self, ticks: range) -> Deltas:
        """Return those of some transitions, numbered from 0."""
        rows = slice(*np.searchsorted(self._deltas.steps, [ticks.start, ticks.stop]))
        objects, steps, signs = self._deltas
        return Deltas(objects[rows], steps[rows] - np.int32(ticks.start), signs[rows])

    def renumbered(self, predictions: Predictions) -> Deltas:
        """Return their deltas, in which the types are changed to these numbers in place."""
        self.type_names += [it for it in predictions.type_names if it not in self.type_names]
        numbers = np.array(list(map(self.type_names.index, predictions.type_names)), int)
        predictions.deltas.objects["type"] = numbers[predictions.deltas.objects["type"]]
        return predictions.deltas

    def errors(
        self, predictions: Predictions, deltas: Deltas, starts: Integers, ends: Integers
    ) -> Errors:
        """Compare predictions that lead from the frames `starts` to `ends`."""
        poses = pose_sums(deltas, len(starts), len(self.type_names))
        poses[:, : self._poses.shape[1]] += self._poses[starts] - self._poses[ends]
        amounts = [
            predictions.resources.get(name, 0)
            != (self._held[name][ends] if name in self._held else 0)
            for name in predictions.resources.keys() | self._held.keys()
        ]
        return Errors(
            poses != 0,
            self._parts(
                self._scores[starts] + predictions.gains, amounts, predictions.outcomes, ends
            ),
        )

    def changes(self, starts: Integers, ends: Integers) -> Errors:
        """Return the errors of "nothing changes"."""
        amounts = [it[starts] != it[ends] for it in self._held.values()]
        parts = self._parts(self._scores[starts], amounts, self._outcomes[starts], ends)
        return Errors(self._poses[starts] != self._poses[ends], parts)

    def _parts(
        self, scores: np.ndarray, amounts: list[Any], outcomes: Integers, ends: Integers
    ) -> NDArray[np.bool_]:
        resources = np.any([np.zeros(len(ends), bool), *amounts], axis=0)
        score = ~np.isclose(scores, self._scores[ends], rtol=1e-12, atol=1e-9)  # sums round
        return np.column_stack([score, resources, outcomes != self._outcomes[ends]])
