from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest

import fml
from fml.collecting.collect import collect_test_episodes, replay
from fml.estimates import pooled_share, proportion, retention
from fml.evaluation.scoring import following, score_endings
from fml.evaluation.states import change_overlap
from support import state_of


def test_figures_of_a_case_worked_by_hand(write_game):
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
        found = fml.evaluate(model, fml.Dataset([episode]))
    # The avatar moves in ticks 0 and 1, and the cart in ticks 1 to 3.
    assert (found.exact.model.value, found.exact.nothing_changes.value) == (1 / 4, 0)
    assert found.sensor_accuracy.model.value == pytest.approx((2 * 3 + 3 * 2) / 15)
    assert found.sensor_accuracy.nothing_changes.value == pytest.approx(2 / 3)
    assert found.object_accuracy.model.value == 2 / 5
    assert found.change_f1.model.value == pytest.approx(2 * 4 / (4 + 10))
    assert (found.change_f1.nothing_changes.value, found.ceiling) == (0, None)
    assert found.exact_at_10.model.value is None
    assert [(it.name, it.trained, it.changed, it.wrong) for it in found.types] == [
        ("cart", False, 3, 3),
        ("avatar", True, 2, 0),
        ("wall", True, 0, 0),
    ]


def test_exact_agrees_with_a_slow_obvious_count(fitted):
    game, model = fitted("gallery")
    data, hits = collect_test_episodes(game, [3, 4], 400, 0), Counter()
    for episode in data.episodes:
        frames = list(episode.observations())
        for guess, before, after in following(model, episode):
            hits["one"] += state_of(guess.predict(after.last_action)) == state_of(after)
            hits["idle"] += state_of(before) == state_of(after)
            if len(ahead := frames[after.tick : after.tick + 10]) == 10:
                far = guess.predict(*(seen.last_action for seen in ahead))
                hits["ten"] += state_of(far) == state_of(ahead[-1])
                hits["tens"] += 1
    found = fml.evaluate(model, data)
    assert 0 < found.exact.model.value == hits["one"] / 400 < 1
    assert found.exact.nothing_changes.value == hits["idle"] / 400
    assert found.exact_at_10.model.value == hits["ten"] / hits["tens"]


def test_a_game_is_tested_on_short_random_episodes_of_unseen_levels(fitted):
    game, model = fitted("gallery")
    found = fml.evaluate(model, game, steps=600)
    assert (found.levels, found.transitions) == ([3, 4], 600)
    assert found.ceiling.value < 0.95
    assert found.change_f1.model.value == pytest.approx(found.ceiling.value, abs=0.08)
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
def test_change_overlap_agrees_with_counters(before, after, guessed):
    b, a, g = Counter(before), Counter(after), Counter(guessed)
    hits = ((b - a) & (b - g)).total() + ((a - b) & (g - b)).total()
    total = sum(it.total() for it in (b - a, a - b, b - g, g - b))
    arrays = [np.array(sorted(it), int) for it in (before, after, guessed)]
    assert change_overlap(*arrays) == (2 * hits, total)


@given(st.integers(0, 50), st.integers(0, 50))
def test_a_proportion_has_wilsons_interval(hits, misses):
    found = proportion(hits, hits + misses + 1)
    wilson = binomtest(hits, hits + misses + 1).proportion_ci(method="wilson")
    assert (found.low, found.high) == pytest.approx(tuple(wilson), abs=1e-6)


def test_errors_bunched_in_episodes_widen_the_interval():
    even, bunched = pooled_share([90] * 10, [100] * 10), pooled_share([100] * 9 + [0], [100] * 10)
    assert even.value == bunched.value == 0.9
    assert bunched.high - bunched.low > 3 * (even.high - even.low)
    assert pooled_share([100], [100]).low < 1


@pytest.mark.parametrize("rates", [(0.4, 0.6, 0.1), (0.9, 0.9, 0.3)])
def test_retention_intervals_cover_the_truth(rates):
    learned, true, random = rates
    covered = Counter()
    for wins in np.random.default_rng(0).binomial(40, rates, (300, 3)).tolist():
        for name, found, truth in (
            ("plain", retention(*wins[:2], 40), learned / true),
            ("over", retention(*wins[:2], 40, wins[2]), (learned - random) / (true - random)),
        ):
            covered[name] += found.low <= truth <= (found.high or np.inf)
    assert all(0.91 < count / 300 < 0.995 for count in covered.values())


def test_retention_needs_wins_to_retain():
    assert retention(3, 6, 10).value == 0.5
    assert retention(4, 6, 10, 2).value == 0.5
    assert retention(1, 0, 10).value is None
    assert retention(3, 2, 10, 2).value is None
