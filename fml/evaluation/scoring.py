"""Follow test episodes with a model, and count what it predicts."""

import warnings
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import islice, pairwise

import numpy as np

from fml.collecting.collect import collect_test_episodes
from fml.defaults import TEST_STEPS
from fml.estimates import Estimate, pooled_share, proportion
from fml.evaluation.figures import HORIZON, Detection, Endings, Evaluation, Figure, TypeErrors
from fml.evaluation.states import (
    Encoder,
    change_overlap,
    differing_parts,
    differing_types,
    sensors,
)
from fml.models.model import Model, require_model
from fml.models.objects.state import LearnedState
from fml_datasets.dataset import Dataset
from fml_datasets.episode import Episode
from fml_engine.contract.errors import InputError, require_kind
from fml_engine.contract.observation import Observation, Outcome
from fml_engine.contract.seeds import derive_seed
from fml_engine.contract.state import Game

Progress = Callable[[int, int], None]


def evaluate(
    model: Model,
    source: Dataset | Game,
    *,
    levels: Iterable[int] | None = None,
    steps: int = TEST_STEPS,
    seed: int = 0,
    progress: Progress | None = None,
) -> Evaluation:
    """Score a model on a dataset, or on `steps` transitions of random play in a game.

    `levels` are by default those that the model was not fitted on; a dataset that has no others
    is used whole. `progress` is called with the transitions done and their number.
    """
    require_model(model)
    if not isinstance(source, Dataset):
        require_kind("source", source, Game, "what fml.load_game or fml.load_dataset returns")
    if levels is None:
        levels = [level for level in source.levels if level not in model.training_levels] or None
    if isinstance(source, Dataset):
        data = source if levels is None else source.select(levels=levels)
    elif levels is None:
        raise InputError(f"the model was fitted on every level of {source.name}; name the levels")
    else:
        data = collect_test_episodes(source, levels, steps, seed)
    if not len(data):
        raise InputError("the dataset holds no transitions; collect some first")

    if set(data.games) & set(model.data_.games) and set(data.levels) & set(model.training_levels):
        message = "the model was fitted on levels that it is tested on, so the figures flatter it"
        warnings.warn(message, stacklevel=2)

    tally, done = _Tally(), 0
    for number, episode in enumerate(data.episodes):
        tally.add(model, episode, derive_seed(seed, "sample", number))
        done += len(episode)
        if progress:
            progress(done, len(data))
    ceiling = None if isinstance(source, Dataset) else _ceiling(source, data, seed)
    return tally.evaluation(model, data, ceiling)


def following(
    model: Model, episode: Episode
) -> Iterator[tuple[LearnedState, Observation, Observation]]:
    """Yield for each transition the model's state before it, and what was seen before and after."""
    guess = model.start(next(episode.observations()))
    for before, after in pairwise(episode.observations()):
        yield guess, before, after
        guess.follow(after.last_action, after)


def score_endings(model: Model, episodes: Iterable[Episode]) -> Endings:
    pairs: Counter[tuple[Outcome, Outcome]] = Counter()
    for episode in episodes:
        for guess, _, after in following(model, episode):
            pairs[guess.predict(after.last_action).outcome, _ending(after)] += 1
    return _endings(pairs)


def _ending(seen: Observation) -> Outcome:
    """Being cut by a step limit is no ending, even where the game calls it a loss."""
    return None if seen.truncated else seen.outcome


def _endings(pairs: Counter[tuple[Outcome, Outcome]]) -> Endings:
    def detection(outcome: Outcome) -> Detection:
        called, real = (sum(n for pair, n in pairs.items() if pair[i] == outcome) for i in (0, 1))
        return Detection(*(proportion(pairs[outcome, outcome], n) for n in (called, real)))

    return Endings(detection("win"), detection("loss"))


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
    def __init__(self) -> None:
        self._encoder = Encoder()
        # By figure, for each episode: the model's hits, those of "nothing changes", and cases.
        self._sums: dict[str, list[np.ndarray]] = defaultdict(list)
        self._changed: Counter[int] = Counter()
        self._wrong: Counter[int | str] = Counter()
        self._outcomes: Counter[tuple[Outcome, Outcome]] = Counter()

    def add(self, model: Model, episode: Episode, seed: int) -> None:
        sums: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(3, int))
        entries, actions = self._encoder.entries, [frame.action for frame in episode.frames[1:]]
        later = islice(episode.observations(), HORIZON, None)
        for guess, before, after in following(model, episode):
            old, new = entries(before), entries(after)
            predicted = guess.predict(after.last_action)
            wrong: list[int | str] = [
                *differing_types(entries(predicted), new),
                *differing_parts(predicted, after),
            ]
            changed = differing_types(old, new)
            self._wrong.update(wrong)
            self._changed.update(changed)
            self._outcomes[predicted.outcome, _ending(after)] += 1
            sums["exact"] += not wrong, not (changed or differing_parts(before, after)), 1

            if (future := next(later, None)) is not None:
                far = guess.predict(*actions[before.tick : future.tick])
                sums["exact_at_10"] += self._same(far, future), self._same(before, future), 1

            real, ours = sensors(before, after), sensors(before, predicted)
            real, ours = real[real.any(axis=1)], ours[real.any(axis=1)]
            sums["sensor_accuracy"] += (ours == real).sum(), (real == 0).sum(), real.size
            sums["object_accuracy"] += (ours == real).all(axis=1).sum(), 0, len(real)

            sample = guess.copy(seed=derive_seed(seed, before.tick))
            sample.step(after.last_action)
            hits, total = change_overlap(old, new, entries(sample.observe()))
            sums["change_f1"] += hits, 0, total
        for name in ("exact", "exact_at_10", "sensor_accuracy", "object_accuracy", "change_f1"):
            self._sums[name].append(sums[name])

    def _same(self, ours: Observation, theirs: Observation) -> bool:
        entries = self._encoder.entries
        return np.array_equal(entries(ours), entries(theirs)) and not differing_parts(ours, theirs)

    def evaluation(self, model: Model, data: Dataset, ceiling: Estimate | None) -> Evaluation:
        figures = {}
        for name, sums in self._sums.items():
            hits, unchanged, cases = np.array(sums).T.tolist()
            figures[name] = Figure(pooled_share(hits, cases), pooled_share(unchanged, cases))
        trained, numbers = model.data_.visible_types(), self._encoder.numbers
        met = data.visible_types()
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
            **figures,
            ceiling=ceiling,
            endings=_endings(self._outcomes),
            types=sorted(types, key=lambda errors: (-errors.wrong, -errors.changed)),
            wrong_score=self._wrong["score"],
            wrong_resources=self._wrong["resources"],
            wrong_outcome=self._wrong["outcome"],
        )
