"""Each interval and test holds its level, and is little wider than it must be."""

import math
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binom, binomtest

from fml.agents.result import Result, mean_returns
from fml.cards.scoring import score
from fml.common.intervals import (
    Estimate,
    mean_of,
    paired_difference,
    pooled_share,
    proportion,
    retention,
    score_text,
    win_rate,
)
from fml.evaluation.tally import detection
from fml.experiments.tuning.assessment import mean_gain
from fml.results.run import summarise_play
from fml.results.significance import SIGNIFICANCE, holm, mann_whitney


def check(draw, truth, *, repeats=400, widest=None):
    """`widest` limits the median width, as a multiple of the range of 95% of the values."""
    rng = np.random.default_rng(0)
    found = [it for it in (draw(rng) for _ in range(repeats)) if it.value is not None]
    low = np.array([-math.inf if it.low is None else it.low for it in found])
    high = np.array([math.inf if it.high is None else it.high for it in found])
    assert ((low <= truth) & (truth <= high)).sum() >= binom.ppf(0.01, len(found), 0.95)
    if widest:
        spread = np.ptp(np.quantile([it.value for it in found], [0.025, 0.975]))
        assert np.median(high - low) < widest * spread


@pytest.mark.parametrize("count", [1, 3, 10, 40, 200])
def test_a_proportion_is_covered_at_every_rate(count):
    found = [proportion(hits, count) for hits in range(count + 1)]
    low, high = np.array([(it.low, it.high) for it in found]).T
    rates = np.linspace(0.001, 0.999, 999)[:, None]
    probabilities = binom.pmf(np.arange(count + 1), count, rates)
    assert (probabilities * ((low <= rates) & (rates <= high))).sum(axis=1).min() >= 0.95
    for hits in {0, count // 3, count}:
        expected = tuple(binomtest(hits, count).proportion_ci())
        singly = pooled_share(np.arange(count) < hits, np.ones(count))
        assert (low[hits], high[hits]) == pytest.approx(expected)
        assert (singly.low, singly.high) == pytest.approx(expected)


@pytest.mark.parametrize("usual", [1, 0.9])
@pytest.mark.parametrize(
    ("episodes", "bad", "widest"),
    [
        (1, 0.3, None),
        (3, 0.2, None),
        (20, 0.05, 2),
        (20, 0.15, 1.4),
        (100, 0.01, 2),
        (100, 0.3, 1.2),
    ],
)
def test_errors_bunched_in_a_few_episodes(episodes, bad, widest, usual):
    def draw(rng):
        rates = np.where(rng.random(episodes) < bad, 0, usual)
        return pooled_share(rng.binomial(150, rates), [150] * episodes)

    check(draw, usual * (1 - bad), widest=widest)


@pytest.mark.parametrize("episodes", [5, 30])
def test_errors_that_only_long_episodes_reach(episodes):
    def draw(rng):
        lengths = rng.geometric(0.02, episodes)
        return pooled_share(np.minimum(lengths, 100), lengths)

    check(draw, 1 - 0.98**100, widest=2)


@pytest.mark.parametrize("episodes", [5, 20, 100])
@pytest.mark.parametrize("burst", [1, 40])
def test_endings_with_bursts_of_false_alarms(episodes, burst):
    def draw(rng):
        real = rng.random(episodes) < 0.6
        right = real & (rng.random(episodes) < 0.9)
        called = right + burst * (rng.random(episodes) < 0.05)
        return detection(np.column_stack([right, called, real, [50] * episodes]))

    check(lambda rng: draw(rng).precision, 0.54 / (0.54 + 0.05 * burst), repeats=200)
    check(lambda rng: draw(rng).recall, 0.9, repeats=200)


@pytest.mark.parametrize(("games", "widest"), [(2, None), (5, 1.4), (20, 1.3), (100, 1.2)])
def test_a_win_rate_over_games_that_differ(games, widest):
    def draw(rng):
        return win_rate(rng.binomial(10, rng.beta(0.6, 0.3, games)), [10] * games)

    check(draw, 2 / 3, widest=widest)


def wins_of(rng, clusters, runs, rates):
    """The agents share each cluster's luck, and have some of their own."""
    shape = len(rates), clusters, runs
    luck = np.where(rng.random(shape) < 0.8, rng.random((clusters, 1)), rng.random(shape))
    return (luck < np.reshape(rates, (-1, 1, 1))).sum(axis=2)


SIZES = [(4, 10, None), (20, 1, None), (20, 10, None), (150, 1, 1.7)]


@pytest.mark.parametrize(("clusters", "runs", "widest"), SIZES)
@pytest.mark.parametrize("rates", [(0.6, 0.4), (1, 0.92), (0.5, 0.5)])
def test_a_paired_difference(clusters, runs, widest, rates):
    def draw(rng):
        first, second = wins_of(rng, clusters, runs, rates)
        return paired_difference(first - second, [runs] * clusters)

    check(draw, rates[0] - rates[1], repeats=200, widest=widest)


@pytest.mark.slow
@pytest.mark.parametrize(("clusters", "runs", "widest"), SIZES)
@pytest.mark.parametrize("rates", [(0.4, 0.6, 0.1), (0.92, 1, 0)])
def test_retention(clusters, runs, widest, rates):
    def draw(rng, agents):
        learned, true, *random = wins_of(rng, clusters, runs, rates[:agents])
        return retention(learned, true, [runs] * clusters, *random)

    learned, true, random = rates
    check(lambda it: draw(it, 2), learned / true, repeats=100, widest=widest)
    check(lambda it: draw(it, 3), (learned - random) / (true - random), repeats=100, widest=widest)


def test_retention_needs_wins_to_retain():
    assert retention([3], [6], [10]).value == 0.5
    assert retention([4], [6], [10], [2]).value == 0.5
    assert retention([1], [0], [10]).value is None
    assert retention([3], [2], [10], [2]).value is None
    kept = retention([1] * 15 + [0] * 5, [1] * 20, [1] * 20)
    assert kept.low == pytest.approx(proportion(15, 20).low, abs=1e-5)


RETURNS = {
    "normal": (lambda rng, n: rng.normal(size=n), 0),
    "skewed": (lambda rng, n: rng.exponential(size=n), 1),
    "rare": (lambda rng, n: 1.0 * (rng.random(n) < 0.05), 0.05),
}


@pytest.mark.parametrize(("count", "widest"), [(2, None), (5, None), (20, None), (100, 1.4)])
@pytest.mark.parametrize("kind", RETURNS)
def test_a_mean_return(kind, count, widest):
    returns, truth = RETURNS[kind]
    check(lambda rng: mean_of(returns(rng, count).tolist()), truth, widest=widest)


def results(scores, outcomes=None):
    outcomes = outcomes or [None] * len(scores)
    return [Result(0, n, outcomes[n], float(it), ()) for n, it in enumerate(scores)]


def test_a_mean_return_allows_for_a_rare_fall_that_another_agent_met():
    def draw(rng):
        careful, random = (rng.normal(size=10) - 100 * (rng.random(10) < p) for p in (0.1, 0.9))
        return mean_returns({"careful": results(careful), "random": results(random)})["careful"]

    check(draw, -10)
    assert mean_of([-200.0] * 9) == Estimate(-200, None, None, 9)


def test_runs_of_several_games_are_pooled_by_game():
    def run(won):
        wins = {"learned": won, "true": True, "random": False}
        return {
            name: results([0] * 30, ["win" if it else "loss"] * 30) for name, it in wins.items()
        }

    pooled, expected = summarise_play([run(True), run(True), run(False)]), proportion(2, 3)
    assert pooled.agents["learned"].win_rate.low == pytest.approx(expected.low)
    assert pooled.retention.low == pytest.approx(expected.low, abs=1e-5)
    alone = summarise_play([run(True)])
    assert alone.agents["learned"].win_rate == proportion(30, 30)
    assert alone.retention.low == pytest.approx(proportion(30, 30).low, abs=1e-5)


def test_the_gain_of_a_hyper_agent_that_differs_in_few_games():
    games = np.repeat(np.arange(24), 5)
    frame = pd.DataFrame({"game": games, "group": games // 2})

    def draw(rng):
        return mean_gain(frame, pd.Series(np.repeat(rng.random(12) < 0.1, 10) * 0.8))

    check(draw, 0.08, repeats=100)


def test_a_card_predictor_that_fails_in_few_games():
    predictor = SimpleNamespace(rank=lambda *_, falls_back: {0: 1.0})

    def draw(rng):
        cards = (rng.random(20) < 0.05).astype(int).tolist()
        sides = [SimpleNamespace(game=n, hero="", turns=[[it]] * 4) for n, it in enumerate(cards)]
        found = score(predictor, sides)
        return Estimate(found.next_turn, *found.next_turn_interval, found.cases)

    check(draw, 0.95, repeats=100)


@pytest.mark.parametrize("runs", [3, 5, 8, 25, 40])
@pytest.mark.parametrize("rate", [0.05, 0.5])
def test_equal_agents_are_seldom_found_to_differ(runs, rate):
    luck = np.random.default_rng(0).random((2, 4000, runs))
    for first, second in (1.0 * (luck < rate), luck // rate):
        p, _ = mann_whitney(first, second)
        assert (p < SIGNIFICANCE).mean() < 0.06
        assert np.mean([holm(it).min() < SIGNIFICANCE for it in p.reshape(-1, 10)]) < 0.07


def test_figures_keep_the_digits_that_tell_them_apart():
    assert [score_text(it) for it in (0.956, 1, -0.0, 100, 2 / 3, -1234.567)] == [
        *("0.956", "1", "0", "100", "0.6667", "-1234.57")
    ]
    assert str(Estimate(0.9997, 0.0002, 1, 9)) == "0.9997 (0.0002 to 1.000)"
