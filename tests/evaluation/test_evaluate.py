from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fml
from fml.collecting.collect import collect_test_episodes, replay
from fml.evaluation.objects.changes import changes
from fml.evaluation.objects.deltas import change_overlap
from fml.evaluation.objects.scorer import score_endings
from fml.models.following import following
from fml_engine.contract.board import OBJECT
from fml_engine.contract.deltas import Deltas
from support.custom_code import Belief
from support.episodes import entries, sprites


def state_of(seen):
    """The state as the figures define it."""
    poses = Counter((*row[1:4], *row[6:]) for row in sprites(seen).values())
    return poses, seen.score, seen.resources, seen.outcome


def test_metrics_of_a_case_worked_by_hand(write_game):
    """The model knows walking, but not that the stranger on level 1 moves right on every tick."""
    game = write_game(
        "cart > Missile orientation=RIGHT",
        "avatar wall EOS > stepBack",
        "c > cart",
        ["wA  w", "wA  w/c    "],
    )
    model = fml.TreeModel().fit(fml.collect(game, levels=[0], steps=300))
    episode = replay(game, 1, 0, ["RIGHT", "RIGHT", "RIGHT", "NIL"], "by hand")
    with pytest.warns(UserWarning, match="cart"):
        metrics = fml.evaluate(model, fml.Dataset([episode]))
    # The avatar moves in ticks 0 and 1, and the cart in ticks 1 to 3.
    assert (metrics.exact.model.value, metrics.exact.nothing_changes.value) == (1 / 4, 0)
    assert metrics.sensor_accuracy.model.value == pytest.approx((2 * 3 + 3 * 2) / 15)
    assert metrics.sensor_accuracy.nothing_changes.value == pytest.approx(2 / 3)
    assert metrics.object_accuracy.model.value == 2 / 5
    assert metrics.change_f1.model.value == pytest.approx(2 * 4 / (4 + 10))
    assert (metrics.change_f1.nothing_changes.value, metrics.ceiling) == (0, None)
    assert metrics.exact_at_10.model.value is None
    assert [(it.name, it.trained, it.changed, it.wrong) for it in metrics.types] == [
        ("cart", False, 3, 3),
        ("avatar", True, 2, 0),
        ("wall", True, 0, 0),
    ]
    assert metrics.unseen_types == ["cart"]
    assert [it.model.value for it in metrics.exact_at.values()] == [1 / 4, 0, None, None, None]
    (error,) = metrics.error_kinds
    assert (error.type, error.kind) == ("cart", "missed move")
    assert (error.transitions, error.checked, error.by_chance) == (3, 3, 0)
    example = error.example
    assert (example.level, example.actions, example.place) == (1, ["RIGHT", "RIGHT"], (0, 10))
    assert (example.real, example.predicted) == ("moves 1 right", "stays")


def test_errors_of_removal_birth_score_and_ending_are_named(write_game):
    game = write_game(
        "egg > Immovable; chick > Immovable",
        "avatar wall EOS > stepBack; egg avatar > transformTo stype=chick scoreChange=2",
        "e > egg",
        ["wA wew", "wAe  w"],
        "SpriteCounter stype=egg limit=0 win=True; Timeout limit=60 win=False",
    )
    model = fml.TreeModel().fit(fml.collect(game, levels=[0], steps=300))
    with pytest.warns(UserWarning, match="chick"):
        metrics = fml.evaluate(model, fml.Dataset([replay(game, 1, 0, ["RIGHT"], "by hand")]))
    named = {
        (it.type, it.kind, it.example.real, it.example.predicted) for it in metrics.error_kinds
    }
    assert named >= {
        ("egg", "missed removal", "is removed", "stays"),
        ("chick", "missed birth", "1 born", "none born"),
        (None, "wrong score", "score +2", "score +0"),
        (None, "missed win", "win", "no ending"),
    }


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:the model was fitted on levels")
def test_calibration_tells_right_probabilities_from_wrong_ones(write_game):
    def nest_game(probability):
        types = (
            f"puff > Flicker limit=1; nest > SpawnPoint stype=puff prob={probability} cooldown=1"
        )
        return write_game(types, "avatar wall EOS > stepBack", "n > nest", ["wAw/www/wnw"] * 2)

    game = nest_game(0.3)
    model = fml.TreeModel().fit(fml.collect(game, levels=[0], steps=1500))
    right, wrong = (fml.evaluate(model, it, steps=2400) for it in (game, nest_game(0.7)))
    for metrics, frequency in (right, 0.3), (wrong, 0.7):
        groups = [it for it in metrics.calibration.groups if it.observed.count > 60]
        births = [it for it in groups if it.predicted < 0.9]
        assert len(births) > 1
        for group in births:
            assert group.predicted == pytest.approx(0.3, abs=0.06)
            assert group.observed.value == pytest.approx(frequency, abs=0.15)
    commonest = right.error_kinds[0]
    assert (commonest.kind, commonest.by_chance, commonest.checked) == ("missed birth", 10, 10)
    assert fml.evaluate(model, game, steps=100) == fml.evaluate(model, game, steps=100)


def test_changes_lead_from_one_state_to_the_next():
    episode = collect_test_episodes(fml.load_game("gallery"), [3], 100, 0).episodes[0]
    for before, after in pairwise(episode.observations()):
        board = entries(before)
        for (name, place, number), change in changes(before, after).items():
            board[name, *place] += change if number is None else -1
            if isinstance(change, tuple):
                board[name, *change] += 1
        assert board == entries(after)


def test_exact_agrees_with_a_slow_obvious_count(fitted):
    game, model = fitted("gallery")
    data, hits = collect_test_episodes(game, [3, 4], 400, 0), Counter()
    for episode in data.episodes:
        frames = list(episode.observations())
        for state, before, after in following(model, episode):
            hits["one"] += state_of(state.predict(after.last_action)) == state_of(after)
            hits["idle"] += state_of(before) == state_of(after)
            if len(ahead := frames[after.tick : after.tick + 10]) == 10:
                far = state.predict(*(seen.last_action for seen in ahead))
                hits["ten"] += state_of(far) == state_of(ahead[-1])
                hits["tens"] += 1
                hits["idle ten"] += state_of(before) == state_of(ahead[-1])
            hits["twenties"] += before.tick + 20 < len(frames)
    metrics = fml.evaluate(model, data)
    assert 0 < metrics.exact.model.value == hits["one"] / 400 < 1
    assert metrics.exact.nothing_changes.value == hits["idle"] / 400
    assert metrics.exact_at_10.model.value == hits["ten"] / hits["tens"]
    assert metrics.exact_at[10].nothing_changes.value == hits["idle ten"] / hits["tens"]
    assert metrics.exact_at[20].model.count == hits["twenties"]


def test_a_game_is_tested_on_short_random_episodes_of_unseen_levels(fitted):
    game, model = fitted("gallery")
    metrics = fml.evaluate(model, game, steps=600)
    assert (metrics.levels, metrics.transitions) == ([3, 4], 600)
    assert metrics.ceiling.value < 0.95
    assert metrics.change_f1.model.value == pytest.approx(metrics.ceiling.value, abs=0.08)
    crates, model = fitted("crates")
    assert max(map(len, collect_test_episodes(crates, [3], 600, 0).episodes)) == 150
    assert fml.evaluate(model, crates, steps=200).ceiling.value == 1


def test_endings_count_hits_misses_and_false_alarms(fitted):
    game, model = fitted("keyhunt")
    won = fml.play(game, fml.MCTS(), level=3)
    idle = ["NIL"] * 201
    endings = score_endings(model, [replay(game, 3, 0, it, "test") for it in (won.actions, idle)])
    assert (endings.win.precision.value, endings.win.recall.value) == (1, 1)
    assert endings.win.recall.count == endings.loss.recall.count == 1


multisets = st.lists(st.integers(0, 5), max_size=8)


@given(multisets, multisets, multisets)
def test_change_overlap_agrees_with_counters(before, after, predicted):
    b, a, g = Counter(before), Counter(after), Counter(predicted)
    hits = ((b - a) & (b - g)).total() + ((a - b) & (g - b)).total()
    total = sum(it.total() for it in (b - a, a - b, b - g, g - b))

    def deltas(later):
        objects = np.zeros(len(before + later), OBJECT)
        objects["x"], signs = before + later, [-1] * len(before) + [1] * len(later)
        return Deltas(objects, np.zeros(len(signs), np.int32), np.array(signs, np.int8))

    assert change_overlap(deltas(after), deltas(predicted)) == (2 * hits, total)


@pytest.mark.parametrize("name", ["keyhunt", "gallery", "thaw"])
def test_compiled_loops_score_as_python_does(fitted, name):
    game, model = fitted(name)
    data = collect_test_episodes(game, [3, 4], 300, 0)
    ours, plain = fml.evaluate(model, data), fml.evaluate(lambda seen: model.start(seen), data)
    for figure in "exact", "sensor_accuracy", "object_accuracy", "endings", "wrong_score":
        assert getattr(ours, figure) == getattr(plain, figure)
    assert ours.change_f1.model.value == pytest.approx(plain.change_f1.model.value, abs=0.1)


def test_values_are_scored_at_once_as_they_are_one_by_one():
    game = fml.load_game("CartPole-v1")
    model = fml.TreeModel().fit(fml.collect(game, steps=300, policy="random"))
    data = fml.collect(game, levels=[1], steps=200, policy="random")
    ours, plain = fml.evaluate(model, data), fml.evaluate(lambda seen: model.start(seen), data)
    assert (ours.endings, ours.reward) == (plain.endings, plain.reward)
    assert [it.error for it in ours.sensors] == [it.error for it in plain.sensors]


def ship_game(write_game, avatar):
    return write_game(f"avatar > {avatar}", "avatar wall EOS > stepBack", "", ["wwwww/w A w/wwwww"])


def test_a_wrong_heading_is_not_exact(write_game):
    """Both avatars walk alike, but only the second one turns."""
    walker, turner = (ship_game(write_game, it) for it in ("MovingAvatar", "OrientedAvatar"))
    model = fml.TreeModel().fit(fml.collect(walker, levels=[0], steps=200))
    episode = replay(turner, 0, 0, ["UP", "NIL", "DOWN", "NIL"], "by hand")
    assert len({frozenset(entries(it)) for it in episode.observations()}) == 1
    metrics = fml.evaluate(model, fml.Dataset([episode]))
    assert (metrics.exact.model.value, metrics.exact.nothing_changes.value) == (1 / 2, 1 / 2)
    assert metrics.exact_at[2].model.value == 0
    assert (metrics.types[0].name, metrics.types[0].wrong) == ("avatar", 2)
    (error,) = metrics.error_kinds
    assert (error.type, error.kind, error.transitions) == ("avatar", "wrong heading", 2)
    assert (error.example.real, error.example.predicted) == ("faces up", "keeps its heading")

    data = fml.collect(turner, levels=[0], steps=300)
    right, blind = (fml.TreeModel(sensors=it).fit(data) for it in ("staged", "local"))
    assert fml.evaluate(right, fml.Dataset([episode])).exact.model.value == 1
    assert fml.evaluate(blind, fml.Dataset([episode])).exact.model.value == 1 / 2


def test_a_plain_class_is_evaluated(corridor, fitted):
    assert fml.evaluate(Belief, corridor, steps=100).exact.model.value == 1

    class Frozen:
        def __init__(self, seen):
            self.observe, self.copy, self.step = lambda: seen, lambda: Frozen(seen), lambda _: None

    figures = fml.evaluate(Frozen, fitted("crates")[0], levels=[3], steps=60).exact
    assert figures.model == figures.nothing_changes
