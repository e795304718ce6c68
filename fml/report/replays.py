"""Episodes beside a model's predictions of them, as `static/replay.js` reads them."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import msgspec
import numpy as np

from fml.agents.result import Result
from fml.evaluation.objects.states import Encoder, differing_parts
from fml.models.core.explanation import Statement
from fml.models.following import following
from fml.models.model import Model
from fml.models.objects.reasons import Reasons
from fml.models.objects.state import ObjectDynamics, ObjectState
from fml_datasets.objects.episode import ObjectEpisode, difference
from fml_engine.contract.board import Objects
from fml_engine.contract.observation import Observation, Outcome

_MOST_EPISODES = 6
_ENOUGH_TICKS = 1_500  # beyond these, a level gets no second episode
_FIELDS = ("id", "type", "x", "y", "w", "h")
_NO_HEADING = -1  # headings are degrees, clockwise from the right


class BoardDelta(msgspec.Struct):
    """One board at one tick, as changes to another board."""

    changed: list[list[int]]  # a column for each of `_FIELDS`, and one of headings
    gone: list[int]  # ids
    score: float
    resources: list[tuple[str, float]]
    outcome: Outcome


class Frame(msgspec.Struct):
    action: str
    truth: BoardDelta  # changes to the truth of the tick before
    prediction: BoardDelta  # changes to the truth of this tick
    wrong: list[str]  # of "objects", "score", "resources" and "outcome"
    rules: list[tuple[int, int]] = []  # that fired: indices into `Replay.rules`, and how often
    discoveries: list[str] = []  # that a learning agent made at this tick


class Replay(msgspec.Struct):
    width: int  # pixels
    height: int
    frames: list[Frame]  # by tick; the first is the level as it starts, with nothing to predict
    rules: list[tuple[str, bool]]  # the words, and whether nothing happens


def choose_episodes(played: Sequence[Result]) -> list[Result]:
    """Take each level's first episode, then other outcomes, then any, while there is room."""
    outcomes: defaultdict[int, Counter[Outcome]] = defaultdict(Counter)  # so far, by level
    ranks = []
    for index, result in enumerate(played):
        earlier = outcomes[result.level]
        ranks.append((result.outcome in earlier, earlier.total(), index))
        earlier[result.outcome] += 1

    chosen: list[int] = []
    for _, place_in_level, index in sorted(ranks):
        ticks = sum(played[other].ticks for other in [*chosen, index])
        if place_in_level == 0 or ticks <= _ENOUGH_TICKS:
            chosen.append(index)
        if len(chosen) == _MOST_EPISODES:
            break
    return [played[index] for index in sorted(chosen)]


def record_replay(model: Model, episode: ObjectEpisode, names: Sequence[str]) -> Replay:
    """Predict each tick from the true one before it. Types are numbered as in `names`."""
    numbers, snapshot = {name: number for number, name in enumerate(names)}, Encoder().snapshot
    start = next(episode.observations())
    board = renumbered(start, numbers)
    frames = [Frame("", board_delta(start, board[:0], board), board_delta(start, board, board), [])]
    assert isinstance(model.dynamics_, ObjectDynamics)
    reasons, rules = Reasons(model.dynamics_), dict[Statement, int]()
    for state, _, after in following(model, episode):
        assert isinstance(state, ObjectState)
        used = reasons(state, after.last_action).items()
        predicted = state.predict(after.last_action)
        earlier, board = board, renumbered(after, numbers)
        wrong = differing_parts(predicted, after)
        if not np.array_equal(snapshot(predicted).poses, snapshot(after).poses):
            wrong.insert(0, "objects")
        truth = board_delta(after, earlier, board)
        prediction = board_delta(predicted, board, renumbered(predicted, numbers))
        fired = [(rules.setdefault(rule, len(rules)), uses) for rule, uses in used]
        frames.append(Frame(after.last_action, truth, prediction, wrong, fired))
    return Replay(start.width, start.height, frames, [(str(it), it.idle) for it in rules])


def renumbered(seen: Observation, numbers: dict[str, int]) -> Objects:
    """Return the objects, with each type numbered as in `numbers`."""
    objects = seen.objects.copy()
    objects["type"] = np.take([numbers.get(name, -1) for name in seen.type_names], objects["type"])
    return objects


def board_delta(seen: Observation, base: Objects, objects: Objects) -> BoardDelta:
    """Return what turns `base` into `objects`, which are those of `seen`."""
    changed, gone = difference(base, objects)
    degrees = np.degrees(np.arctan2(changed["oy"], changed["ox"])).round().astype(int) % 360
    headings = np.where(np.hypot(changed["ox"], changed["oy"]) > 0, degrees, _NO_HEADING)
    columns = [*(changed[field].tolist() for field in _FIELDS), headings.tolist()]
    resources = sorted(seen.resources.items())
    return BoardDelta(columns, gone.tolist(), seen.score, resources, seen.outcome)
