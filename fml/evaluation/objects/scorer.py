"""Follow test episodes of objects with a model, and count what it predicts.

A state is the multiset of the objects' types, positions and headings, with the score, the
resources and the outcome. Each metric is a share that is pooled over the episodes:

- exact at k: the ticks t at which k most likely steps lead to the true state at t + k.
- sensor accuracy: the right values among dx, dy and "destroyed" of the objects that change.
- object accuracy: those objects for which all three are right.
- change F1: `2 |R & S| / (|R| + |S|)`, where R holds the (type, x, y) entries that the real step
  removes and adds, and S those of a sampled step. Its ceiling takes S from the true game.
"""

from collections import Counter
from collections.abc import Iterable
from itertools import compress, islice, pairwise

import numpy as np

from fml.common.intervals import Estimate, pooled_share
from fml.evaluation import metrics
from fml.evaluation.arrays import score_arrays
from fml.evaluation.calibration import DRAWS, CalibrationTally
from fml.evaluation.metrics import HORIZON, HORIZONS, Evaluation
from fml.evaluation.objects.changes import new_headings
from fml.evaluation.objects.deltas import Integers, change_overlap, events, sensor_values
from fml.evaluation.objects.mistakes import MistakeTally
from fml.evaluation.objects.spans import spans_of, twin_deltas
from fml.evaluation.objects.truth import PARTS, Errors, Truth
from fml.evaluation.tally import HeldOut, Tally, endings_of, metric_of
from fml.models.arrays.cells import as_grids
from fml.models.core.spans import Span
from fml.models.custom import AnyModel, CustomModel
from fml_datasets.dataset import Dataset
from fml_datasets.objects.episode import ObjectEpisode, visible_types
from fml_engine.contract.errors import InputError
from fml_engine.contract.observation import OUTCOME_CODES
from fml_engine.contract.seeds import derive_seed
from fml_engine.contract.state import Game

_CALIBRATED_SHARE = 1 / 8  # of the transitions, since each takes many draws
_MOST_CALIBRATED = 400  # transitions, on average


def score_objects(model: AnyModel, test: HeldOut) -> Evaluation | metrics.ArrayEvaluation:
    """Score a model on objects, or on their grid if it has only local sensors."""
    data = test.data
    if not isinstance(model, CustomModel):
        if model.data_.kind != data.kind:
            raise InputError("the model was not fitted on objects; test it on data like its own")
        if model.settings["sensors"] == "local":
            grids = test._replace(data=as_grids(data))
            return score_arrays(model, grids, lambda n, ticks: _turns(data.episodes[n], ticks))
    tally = _ObjectTally(len(data))
    for number, episode in test.episodes():
        tally.add(model, episode, number, derive_seed(test.seed, "sample", number))
    ceiling = None if test.game is None else _ceiling(test.game, data, test.seed)
    return tally.evaluation(model, data, ceiling)


def _turns(episode: ObjectEpisode, ticks: int) -> np.ndarray:
    """Return `[spans]`: whether some object turned, in each span of so many ticks."""
    pairs = pairwise(islice(episode.observations(), 0, None, ticks))
    return np.array([any(it.id is not None for it in new_headings(*pair)) for pair in pairs], bool)


def score_endings(model: AnyModel, episodes: Iterable[ObjectEpisode]) -> metrics.Endings:
    """Return the precision and recall of the wins and losses predicted one step ahead."""

    def outcomes(episode: ObjectEpisode) -> tuple[Integers, Integers]:
        spans = ((it, np.array(it.ticks)) for it in spans_of(model, episode))
        return _endings(episode, [it.predict(at, np.ones_like(at)).outcomes for it, at in spans])

    return endings_of(list(map(outcomes, episodes)))


def _endings(episode: ObjectEpisode, predicted: list[Integers]) -> tuple[Integers, Integers]:
    """Return [ticks] of predicted and of real outcomes. A step limit is none, even as a loss."""
    real = np.zeros(len(episode), np.int64)
    real[-1:] = OUTCOME_CODES[episode.outcome if episode.terminated else None]
    return np.concatenate([real[:0], *predicted]), real


def unseen_types(model: AnyModel, data: Dataset) -> list[str]:
    """Return the visible types of `data` that the model's training data lack."""
    if isinstance(model, CustomModel):
        return []
    return sorted(visible_types(data.episodes).keys() - visible_types(model.data_.episodes).keys())


def _seeds(rng: np.random.Generator, count: int) -> Integers:
    return rng.integers(2**48, size=count)


def _ceiling(game: Game, data: Dataset, seed: int) -> Estimate:
    """Return the change F1 of the true game under other seeds: that of a perfect sampler."""
    sums = np.zeros((len(data.episodes), 2), int)
    for number, episode in enumerate(data.episodes):
        seeds = _seeds(np.random.default_rng(derive_seed(seed, "ceiling", number)), len(episode))
        sums[number] = change_overlap(episode.deltas(), twin_deltas(game, episode, seeds))
    return pooled_share(*sums.T.tolist())


class _ObjectTally:
    """Sums up every metric of objects in one pass over each episode."""

    def __init__(self, transitions: int) -> None:
        self._tally = Tally()  # exact at k goes by the name k
        # Transitions, by the name of a type, and by that of another part of the state.
        self._changed, self._wrong, self._wrong_parts = (Counter[str]() for _ in range(3))
        self._outcomes: list[tuple[Integers, Integers]] = []
        self._mistakes, self._calibration = MistakeTally(), CalibrationTally()
        self._calibrated_share = min(_CALIBRATED_SHARE, _MOST_CALIBRATED / transitions)

    def add(self, model: AnyModel, episode: ObjectEpisode, number: int, seed: int) -> None:
        truth, outcomes, pairs = Truth(episode), [], enumerate(pairwise(episode.observations()))
        rng = np.random.default_rng(seed)
        for span in spans_of(model, episode):
            ticks = np.array(span.ticks)
            errors, predicted = self._add_likeliest(truth, span, number, len(episode))
            outcomes.append(predicted)
            for place in np.flatnonzero(~errors.exact).tolist():
                before, after = next(pair for tick, pair in pairs if tick == ticks[place])
                state, wrong = (
                    span.state_at(before.tick),
                    compress(truth.type_names, errors.types[place]),
                )
                guess = state.predict(after.last_action)
                self._mistakes.add(
                    episode, state, before, after, guess, set(wrong), derive_seed(seed, before.tick)
                )

            real = truth.deltas(span.ticks)
            sampled = truth.renumbered(span.sample(ticks, _seeds(rng, len(ticks))))
            hits, total = change_overlap(real, sampled)
            self._tally.add("change_f1", number, (hits, 0, total))
            chosen = np.flatnonzero(rng.random(len(ticks)) < self._calibrated_share)
            if len(chosen):
                drawn = span.sample(ticks[chosen].repeat(DRAWS), _seeds(rng, len(chosen) * DRAWS))
                self._calibration.add(number, events(real), chosen, events(truth.renumbered(drawn)))
        self._outcomes.append(_endings(episode, outcomes))

    def _add_likeliest(
        self, truth: Truth, span: Span, number: int, length: int
    ) -> tuple[Errors, Integers]:
        """Count the likeliest steps. Return the errors and the outcomes of the single ones."""
        starts, steps = np.repeat(span.ticks, len(HORIZONS)), np.tile(HORIZONS, len(span.ticks))
        starts, steps = (it[starts + steps <= length] for it in (starts, steps))
        predictions, add, is_single = span.predict(starts, steps), self._tally.add, steps == 1
        deltas, changes = truth.renumbered(predictions), truth.changes(starts, starts + steps)
        errors = truth.errors(predictions, deltas, starts, starts + steps)
        exact = np.column_stack([errors.exact, changes.exact, np.ones(len(steps), int)])
        for k in np.unique(steps).tolist():
            add(k, number, exact[steps == k].sum(axis=0))
        errors = Errors(*(it[is_single] for it in errors))
        for counter, names, marks in (
            (self._wrong, truth.type_names, errors.types),
            (self._changed, truth.type_names, changes.types[is_single]),
            (self._wrong_parts, PARTS, errors.parts),
        ):
            counter.update(dict(zip(names, marks.sum(axis=0).tolist(), strict=False)))
        single = deltas.where(is_single[deltas.steps])
        single = single._replace(steps=starts[single.steps] - span.ticks.start)
        real, predicted = sensor_values(truth.deltas(span.ticks), single)
        right = real == predicted
        add("sensor_accuracy", number, (right.sum(), (real == 0).sum(), right.size))
        add("object_accuracy", number, (right.all(axis=1).sum(), 0, len(right)))
        return errors, predictions.outcomes[is_single]

    def evaluation(self, model: AnyModel, data: Dataset, ceiling: Estimate | None) -> Evaluation:
        sums = self._tally.sums
        exact_at = {k: metric_of(sums(k)) for k in HORIZONS}
        trained, categories = visible_types(model.data_.episodes), visible_types(data.episodes)
        categories |= {name: trained[name] for name in trained if self._wrong[name]}
        types = [
            metrics.TypeErrors(it, category, it in trained, self._changed[it], self._wrong[it])
            for it, category in sorted(categories.items())
        ]
        return Evaluation(
            levels=list(data.levels),
            episodes=len(data.episodes),
            transitions=len(data),
            exact=exact_at[1],
            exact_at_10=exact_at[HORIZON],
            sensor_accuracy=metric_of(sums("sensor_accuracy")),
            object_accuracy=metric_of(sums("object_accuracy"), zero_baseline=True),
            change_f1=metric_of(sums("change_f1"), zero_baseline=True),
            ceiling=ceiling,
            endings=endings_of(self._outcomes),
            types=sorted(types, key=lambda errors: (-errors.wrong, -errors.changed)),
            wrong_score=self._wrong_parts["score"],
            wrong_resources=self._wrong_parts["resources"],
            wrong_outcome=self._wrong_parts["outcome"],
            exact_at=exact_at,
            calibration=self._calibration.calibration(),
            error_kinds=self._mistakes.commonest(),
            unseen_types=unseen_types(model, data),
        )
