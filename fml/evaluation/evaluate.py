"""Follow test episodes with a model, and count what it predicts."""

import random
import warnings
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterable
from itertools import islice
from typing import Any

import numpy as np

from fml.collecting.collect import collect_test_episodes
from fml.common.defaults import TEST_STEPS
from fml.common.intervals import Estimate, pooled_share, zero_share
from fml.evaluation.arrays import score_readings
from fml.evaluation.calibration import CalibrationTally
from fml.evaluation.endings import Calls, endings_of
from fml.evaluation.fluents import score_matches
from fml.evaluation.metrics import (
    HORIZON,
    HORIZONS,
    ArrayEvaluation,
    Endings,
    Evaluation,
    Metric,
    TypeErrors,
)
from fml.evaluation.mistakes import MistakeTally
from fml.evaluation.overlap import shares_episodes, shares_levels
from fml.evaluation.states import (
    Encoder,
    change_overlap,
    differing_parts,
    differing_types,
    sensors,
)
from fml.models.arrays.cells import as_grids
from fml.models.custom import AnyModel, CustomModel, as_model
from fml.models.following import ending, following
from fml.models.relatedness import require_related
from fml_datasets.dataset import Dataset, shows_fluents, shows_objects
from fml_datasets.objects.episode import ObjectEpisode, visible_types
from fml_engine.contract.errors import InputError, require_kind
from fml_engine.contract.seeds import derive_seed
from fml_engine.contract.state import Game, GameLike, require_game

Progress = Callable[[int, int], None]

_CALIBRATED_SHARE = 1 / 8  # of the transitions, since each takes many draws
_MOST_CALIBRATED = 400


def evaluate(
    model: Any,
    source: Dataset | Game,
    *,
    levels: Iterable[int] | None = None,
    steps: int = TEST_STEPS,
    seed: int = 0,
    progress: Progress | None = None,
) -> Evaluation | ArrayEvaluation:
    """Score a model on a dataset, or on `steps` transitions of random play in a game.

    `levels` are by default those that the model was not fitted on; a dataset that has no others
    is used whole. `progress` is called with the transitions done and their number.
    """
    model = as_model(model)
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

    same_levels = not isinstance(source, Dataset) and shares_levels(model.data_, data)
    if same_levels or shares_episodes(model.data_, data):
        shared = "levels" if shows_objects(data) else "episodes"
        message = (
            f"the model was fitted on {shared} that it is tested on, so the figures flatter it"
        )
        warnings.warn(message, stacklevel=2)
    if shows_fluents(data):
        return score_matches(model, data, progress or (lambda done, total: None))
    if not (shows_objects(data) and predicts_objects(model)):
        cells = as_grids(data) if shows_objects(data) and shows_objects(model.data_) else data
        if shows_objects(cells):
            raise InputError("the model was not fitted on objects; test it on data like its own")
        return score_readings(model, cells, data, progress or (lambda done, total: None))

    tally, done = _Tally(len(data)), 0
    for number, episode in enumerate(data.episodes):
        tally.add(model, episode, number, derive_seed(seed, "sample", number))
        done += len(episode)
        if progress:
            progress(done, len(data))
    ceiling = None if isinstance(source, Dataset) else _ceiling(source, data, seed)
    return tally.evaluation(model, data, ceiling)


def predicts_objects(model: AnyModel) -> bool:
    return isinstance(model, CustomModel) or (
        shows_objects(model.data_) and model.settings["sensors"] != "local"
    )


def score_endings(model: AnyModel, episodes: Iterable[ObjectEpisode]) -> Endings:
    return endings_of(
        [
            [
                (guess.predict(after.last_action).outcome, ending(after))
                for guess, _, after in following(model, episode)
            ]
            for episode in episodes
        ]
    )


def unseen_types(model: AnyModel, data: Dataset) -> list[str]:
    if isinstance(model, CustomModel):
        return []
    return sorted(visible_types(data.episodes).keys() - visible_types(model.data_.episodes).keys())


def _ceiling(game: Game, data: Dataset, seed: int) -> Estimate:
    """Change F1 of the true game under other seeds."""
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


class _Tally:
    def __init__(self, transitions: int) -> None:
        self._encoder = Encoder()
        # By figure, for each episode: the model's hits, those of "nothing changes", and cases.
        # Exact at k goes by k.
        self._sums: dict[str | int, list[np.ndarray]] = defaultdict(list)
        self._changed: Counter[int] = Counter()
        self._wrong: Counter[int | str] = Counter()
        self._outcomes: list[Calls] = []
        self._mistakes, self._calibration = MistakeTally(), CalibrationTally()
        self._calibrated_share = min(_CALIBRATED_SHARE, _MOST_CALIBRATED / transitions)

    def add(self, model: AnyModel, episode: ObjectEpisode, number: int, seed: int) -> None:
        sums: dict[str | int, np.ndarray] = defaultdict(lambda: np.zeros(3, int))
        snapshot, actions = self._encoder.snapshot, [frame.action for frame in episode.frames[1:]]
        later = map(snapshot, episode.observations())
        ahead = deque(islice(later, max(HORIZONS)))  # the true states from this tick on
        lots, outcomes = random.Random(seed), []
        for guess, before, after in following(model, episode):
            ahead.extend(islice(later, 1))
            old, new, tick_seed = ahead[0].entries, ahead[1].entries, derive_seed(seed, before.tick)
            predicted, _, poses = snapshot(guess.predict(after.last_action))
            wrong_types = differing_types(poses, ahead[1].poses)
            wrong: list[int | str] = [*wrong_types, *differing_parts(predicted, after)]
            self._wrong.update(wrong)
            self._changed.update(differing_types(ahead[0].poses, ahead[1].poses))
            outcomes.append((predicted.outcome, ending(after)))
            if wrong:
                names = [name for name, n in self._encoder.numbers.items() if n in wrong_types]
                self._mistakes.add(
                    episode.origin, actions, guess, before, after, predicted, names, tick_seed
                )
            if lots.random() < self._calibrated_share:
                self._calibration.add(number, guess, before, after, tick_seed)

            sums[1] += not wrong, ahead[0].matches(ahead[1]), 1
            for k in HORIZONS:
                if 1 < k < len(ahead):
                    far = snapshot(guess.predict(*actions[before.tick : before.tick + k]))
                    sums[k] += far.matches(ahead[k]), ahead[0].matches(ahead[k]), 1
            ahead.popleft()

            real, ours = sensors(before, after), sensors(before, predicted)
            real, ours = real[real.any(axis=1)], ours[real.any(axis=1)]
            sums["sensor_accuracy"] += (ours == real).sum(), (real == 0).sum(), real.size
            sums["object_accuracy"] += (ours == real).all(axis=1).sum(), 0, len(real)

            sample = guess.copy(seed=tick_seed)
            sample.step(after.last_action)
            hits, total = change_overlap(old, new, self._encoder.entries(sample.observe()))
            sums["change_f1"] += hits, 0, total
        self._outcomes.append(outcomes)
        for name in (*HORIZONS, "sensor_accuracy", "object_accuracy", "change_f1"):
            self._sums[name].append(sums[name])

    def evaluation(self, model: AnyModel, data: Dataset, ceiling: Estimate | None) -> Evaluation:
        figures = {}
        for name, sums in self._sums.items():
            hits, unchanged, cases = np.array(sums).T.tolist()
            of_changes = name in ("object_accuracy", "change_f1")
            baseline = zero_share(sum(cases)) if of_changes else pooled_share(unchanged, cases)
            figures[name] = Metric(pooled_share(hits, cases), baseline)
        trained, numbers = visible_types(model.data_.episodes), self._encoder.numbers
        met = visible_types(data.episodes)
        met |= {name: trained[name] for name in trained if self._wrong[numbers[name]]}
        types = [
            TypeErrors(
                name,
                category,
                name in trained,
                self._changed[numbers[name]],
                self._wrong[numbers[name]],
            )
            for name, category in sorted(met.items())
        ]
        return Evaluation(
            levels=list(data.levels),
            episodes=len(data.episodes),
            transitions=len(data),
            exact=figures[1],
            exact_at_10=figures[HORIZON],
            sensor_accuracy=figures["sensor_accuracy"],
            object_accuracy=figures["object_accuracy"],
            change_f1=figures["change_f1"],
            ceiling=ceiling,
            endings=endings_of(self._outcomes),
            types=sorted(types, key=lambda errors: (-errors.wrong, -errors.changed)),
            wrong_score=self._wrong["score"],
            wrong_resources=self._wrong["resources"],
            wrong_outcome=self._wrong["outcome"],
            exact_at={k: figures[k] for k in HORIZONS},
            calibration=self._calibration.calibration(),
            error_kinds=self._mistakes.commonest(),
            unseen_types=unseen_types(model, data),
        )
