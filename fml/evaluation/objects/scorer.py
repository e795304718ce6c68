"""Follow test episodes of objects with a model, and count what it predicts.

A state is the multiset of the objects' types, positions and headings, with the score, the
resources and the outcome. Each metric is a share that is pooled over the episodes:

- exact at k: the ticks t at which k most likely steps lead to the true state at t + k.
- sensor accuracy: the right values among dx, dy and "destroyed" of the objects that change.
- object accuracy: those objects for which all three are right.
- change F1: `2 |R & S| / (|R| + |S|)`, where R holds the (type, x, y) entries that the real step
  removes and adds, and S those of a sampled step. Its ceiling takes S from the true game.
"""

import random
from collections import Counter, deque
from collections.abc import Iterable
from itertools import islice, pairwise

import numpy as np

from fml.common.intervals import Estimate, pooled_share
from fml.evaluation import metrics
from fml.evaluation.arrays import score_arrays
from fml.evaluation.metrics import HORIZON, HORIZONS, Evaluation
from fml.evaluation.objects.calibration import CalibrationTally
from fml.evaluation.objects.changes import new_headings
from fml.evaluation.objects.mistakes import MistakeTally
from fml.evaluation.objects.states import Encoder, change_overlap, differing_parts, motions
from fml.evaluation.tally import HeldOut, OutcomePairs, Tally, endings_of, metric_of
from fml.models.arrays.cells import as_grids
from fml.models.custom import AnyModel, CustomModel
from fml.models.following import ending, following
from fml_datasets.dataset import Dataset
from fml_datasets.objects.episode import ObjectEpisode, visible_types
from fml_engine.contract.errors import InputError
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

    def outcomes(episode: ObjectEpisode) -> OutcomePairs:
        steps = following(model, episode)
        return [(state.predict(new.last_action).outcome, ending(new)) for state, _, new in steps]

    return endings_of(list(map(outcomes, episodes)))


def unseen_types(model: AnyModel, data: Dataset) -> list[str]:
    """Return the visible types of `data` that the model's training data lack."""
    if isinstance(model, CustomModel):
        return []
    return sorted(visible_types(data.episodes).keys() - visible_types(model.data_.episodes).keys())


def _ceiling(game: Game, data: Dataset, seed: int) -> Estimate:
    """Return the change F1 of the true game under other seeds: that of a perfect sampler."""
    encoder, sums = Encoder(), np.zeros((len(data.episodes), 2), int)
    for number, episode in enumerate(data.episodes):
        state = game.reset(episode.origin.level, episode.origin.seed)
        before = encoder.entries(state.observe())
        for tick, frame in enumerate(episode.frames[1:]):
            twin = state.copy(seed=derive_seed(seed, "ceiling", number, tick))
            state.step(frame.action)
            twin.step(frame.action)
            after = encoder.entries(state.observe())
            sums[number] += change_overlap(before, after, encoder.entries(twin.observe()))
            before = after
    return pooled_share(*sums.T.tolist())


class _ObjectTally:
    """Sums up every metric of objects in one pass over each episode."""

    def __init__(self, transitions: int) -> None:
        self._encoder = Encoder()
        self._tally = Tally()  # exact at k goes by the name k
        # Transitions, by the name of a type, and by that of another part of the state.
        self._changed, self._wrong, self._wrong_parts = (Counter[str]() for _ in range(3))
        self._outcomes: list[OutcomePairs] = []
        self._mistakes, self._calibration = MistakeTally(), CalibrationTally()
        self._calibrated_share = min(_CALIBRATED_SHARE, _MOST_CALIBRATED / transitions)

    def add(self, model: AnyModel, episode: ObjectEpisode, number: int, seed: int) -> None:
        snapshot, actions = self._encoder.snapshot, [frame.action for frame in episode.frames[1:]]
        later = map(snapshot, episode.observations())
        ahead = deque(islice(later, max(HORIZONS)))  # the true states from this tick on
        rng, add, outcomes = random.Random(seed), self._tally.add, []
        for state, before, after in following(model, episode):
            ahead.extend(islice(later, 1))
            old, new, tick_seed = ahead[0].entries, ahead[1].entries, derive_seed(seed, before.tick)
            likeliest = snapshot(predicted := state.predict(after.last_action))
            types = self._encoder.differing_types(likeliest, ahead[1])
            parts = differing_parts(predicted, after)
            self._wrong.update(types)
            self._wrong_parts.update(parts)
            self._changed.update(self._encoder.differing_types(ahead[0], ahead[1]))
            outcomes.append((predicted.outcome, ending(after)))
            if wrong := types or parts:
                self._mistakes.add(episode, state, before, after, predicted, types, tick_seed)
            if rng.random() < self._calibrated_share:
                self._calibration.add(number, state, before, after, tick_seed)

            add(1, number, (not wrong, ahead[0].matches(ahead[1]), 1))
            for k in HORIZONS:
                if 1 < k < len(ahead):
                    far = snapshot(state.predict(*actions[before.tick : before.tick + k]))
                    add(k, number, (far.matches(ahead[k]), ahead[0].matches(ahead[k]), 1))
            ahead.popleft()

            real = motions(before, after)
            changing = real.any(axis=1)
            right = (motions(before, predicted) == real)[changing]
            add("sensor_accuracy", number, (right.sum(), (real[changing] == 0).sum(), right.size))
            add("object_accuracy", number, (right.all(axis=1).sum(), 0, len(right)))

            sample = state.copy(seed=tick_seed)
            sample.step(after.last_action)
            hits, total = change_overlap(old, new, self._encoder.entries(sample.observe()))
            add("change_f1", number, (hits, 0, total))
        self._outcomes.append(outcomes)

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
