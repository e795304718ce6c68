"""Score predictions of a GDL game, given every role's move.

Each metric is a share that is pooled over the episodes:

- fluents: the transitions whose next set of fluents is right.
- exact: those whose goals, or lack of them, are right too.
- exact at 10: the spans of 10 ticks after which the fluents are right.
- legal moves: the states in which the legal moves of all roles are right.
- goals: the true endings whose goals are right.
"""

from collections.abc import Sequence
from itertools import pairwise

from fml.evaluation.metrics import HORIZON, AnyEndings, ArrayEvaluation
from fml.evaluation.tally import HeldOut, Tally, TransitionKeys, count_endings, detection, metric_of
from fml.models.custom import AnyModel
from fml.models.fluents.state import LearnedPosition, LearnedSeat
from fml_datasets.dataset import Dataset
from fml_datasets.fluents.episode import FluentEpisode
from fml_engine.contract.errors import InputError
from fml_engine.contract.observation import Turn


def score_fluents(model: AnyModel, test: HeldOut) -> ArrayEvaluation:
    tally = Tally()
    for number, episode in test.episodes():
        _add_episode(tally, model, episode, number)
    return ArrayEvaluation(
        levels=list(test.data.levels),
        episodes=len(test.data.episodes),
        transitions=len(test.data),
        exact=metric_of(tally.sums("exact")),
        exact_at_10=metric_of(tally.sums("far")) if "far" in tally else None,
        cell_accuracy=None,
        sensors=[],
        reward=None,
        endings=AnyEndings(detection(tally.sums("endings"))),
        fluents=metric_of(tally.sums("fluents")),
        legal_moves=metric_of(tally.sums("legal")),
        goals=metric_of(tally.sums("goals"), zero_baseline=True),
    )


def _add_episode(tally: Tally, model: AnyModel, episode: FluentEpisode, number: int) -> None:
    def count(name: str, model_is_right: bool, baseline_is_right: bool) -> None:
        tally.add(name, number, (model_is_right, baseline_is_right, 1))

    turns, predicted_ends = episode.turns, []
    for tick, seen in zip(range(len(episode)), episode.observations(), strict=False):
        if not isinstance(state := model.start(seen), LearnedSeat):
            raise InputError("in a GDL game only fml's own models are scored; give one of those")
        position, before, after = state.position, turns[tick], turns[tick + 1]
        legal, earlier = _legal(before), _legal(turns[tick - 1]) if tick else None
        count("legal", _legal(position.turn(0)) == legal, earlier == legal)
        if tick % HORIZON == 0 and tick + HORIZON <= len(episode):
            later = turns[tick + 1 : tick + HORIZON + 1]
            far, real = _predict(position, later), set(later[-1].fluents)
            count("far", set(far.fluents) == real, set(before.fluents) == real)
        predicted, real = _predict(position, [after]), set(after.fluents)
        right, same = set(predicted.fluents) == real, set(before.fluents) == real
        count("fluents", right, same)
        count("exact", right and predicted.goals == after.goals, same and not after.goals)
        if after.goals:
            count("goals", predicted.goals == after.goals, False)
        predicted_ends.append(bool(predicted.goals))
    real_ends = [bool(turn.goals) for turn in turns[1:]]
    tally.add("endings", number, count_endings(predicted_ends, real_ends))


def _legal(turn: Turn) -> list[set[str]]:
    return list(map(set, turn.legal))


def _predict(position: LearnedPosition, turns: Sequence[Turn]) -> Turn:
    """Return what the model shows after the joint moves that led to `turns`."""
    position = position.copy()
    for turn in turns:
        if not position.header.done:
            position.play(position.joint_of(turn.moves))
    return position.turn(0)


def fluent_keys(train: Dataset, test: Dataset) -> TransitionKeys:
    """A transition is known by its set of fluents and its joint move."""
    return lambda episode: (
        (frozenset(before.fluents), after.moves) for before, after in pairwise(episode.turns)
    )
