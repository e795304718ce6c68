"""Score predictions of a GDL game, given every role's move."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from fml.common.intervals import pooled_share, zero_share
from fml.evaluation.endings import detection
from fml.evaluation.metrics import HORIZON, AnyEndings, ArrayEvaluation, Metric
from fml.models.custom import AnyModel
from fml.models.fluents.state import LearnedPosition, LearnedSeat
from fml_datasets.dataset import Dataset
from fml_datasets.fluents.episode import FluentEpisode
from fml_engine.contract.errors import InputError
from fml_engine.contract.observation import Turn


def score_matches(
    model: AnyModel, data: Dataset, progress: Callable[[int, int], None]
) -> ArrayEvaluation:
    done, total = 0, len(data)
    sums: dict[str, np.ndarray] = defaultdict(lambda: np.zeros((len(data.episodes), 3), int))
    for number, match in enumerate(data.episodes):
        for name, *hits in _verdicts(model, match):
            sums[name][number] += *hits, 1
        done += len(match)
        progress(done, total)

    def figure(name: str) -> Metric:
        hits, unchanged, cases = sums[name].T.tolist()
        baseline = zero_share(sum(cases)) if name == "goals" else pooled_share(unchanged, cases)
        return Metric(pooled_share(hits, cases), baseline)

    calls = sums["called"][:, [0, 2]], sums["goals"][:, 2], sums["exact"][:, 2]
    return ArrayEvaluation(
        levels=list(data.levels),
        episodes=len(data.episodes),
        transitions=total,
        exact=figure("exact"),
        exact_at_10=figure("far") if "far" in sums else None,
        cell_accuracy=None,
        sensors=[],
        reward=None,
        endings=AnyEndings(detection(np.column_stack(calls))),
        fluents=figure("fluents"),
        legal_moves=figure("legal"),
        goals=figure("goals"),
    )


def _verdicts(model: AnyModel, match: FluentEpisode) -> Iterator[tuple[str, bool, bool]]:
    """Each is a figure's name, whether the model is right, and whether "nothing changes" is."""
    for tick, seen in zip(range(len(match)), match.observations(), strict=False):
        if not isinstance(guess := model.start(seen), LearnedSeat):
            raise InputError("in a GDL game only fml's own models are scored; give one of those")
        position, before, after = guess.position, match.turns[tick], match.turns[tick + 1]
        earlier = match.turns[max(0, tick - 1)]
        legal = _legal(position.turn(0))
        yield "legal", legal == _legal(before), tick > 0 and _legal(earlier) == _legal(before)
        if tick % HORIZON == 0 and tick + HORIZON <= len(match):
            later = match.turns[tick + 1 : tick + HORIZON + 1]
            far, real = _after(position, later), set(later[-1].fluents)
            yield "far", set(far.fluents) == real, set(before.fluents) == real
        guessed, real = _after(position, [after]), set(after.fluents)
        right, same = set(guessed.fluents) == real, set(before.fluents) == real
        yield "fluents", right, same
        yield "exact", right and guessed.goals == after.goals, same and not after.goals
        if guessed.goals:
            yield "called", bool(after.goals), False
        if after.goals:
            yield "goals", guessed.goals == after.goals, False


def _legal(turn: Turn) -> list[set[str]]:
    return list(map(set, turn.legal))


def _after(position: LearnedPosition, turns: Sequence[Turn]) -> Turn:
    position = position.copy()
    for turn in turns:
        if not position.header.done:
            position.play(position.joint_of(turn.moves))
    return position.turn(0)
