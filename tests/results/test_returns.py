"""Rankings by return, and the accuracy beside a model's play."""

import numpy as np
import pytest
from scipy.stats import ttest_1samp

import fml
from fml.common.intervals import mean_gain, p_of_gain, return_retention
from fml.experiments.compare import Comparison
from fml.report.tables import tables_of
from fml.results.summary import summarise
from support.comparisons import frame, played, query

LUCK = np.array([0, 900, -400, 250, 70, -800, 33, 512.0])  # which all agents share in a run
NOISE = np.array([1, -1, 0, 2, -2, 1, 0, -1])


def winless(game="g"):
    lost = [False] * len(LUCK)
    return [
        played("random", lost, game=game, model="", scores=list(LUCK - 100)),
        played("mcts", lost, game=game, model="tree", scores=list(LUCK - 20 + NOISE)),
        played("mcts", lost, game=game, scores=list(LUCK)),
    ]


def test_without_wins_returns_rank_and_are_paired():
    summary = summarise(frame(*winless()))
    assert (summary.ranked_by, summary.ranking) == (
        "return",
        ["mcts on true", "mcts on tree", "random"],
    )
    returns = summary.returns_by_game["g"]
    assert [it.name for it in returns.ranking] == summary.ranking
    assert [it.difference.value for it in returns.differences] == [20, 100, 80]
    assert all(it.p < 0.05 < it.difference.low for it in returns.differences)
    kept = returns.ranking[1].retention_over_random
    assert 0.75 < kept.low < kept.value == 0.8 < kept.high < 0.85
    tables = tables_of(summary)
    assert [it[0] for it in tables["standings"].rows] == summary.ranking
    assert not any("win" in heading for it in tables.values() for heading in it.header)


def test_returns_of_different_games_are_not_pooled():
    summary = summarise(frame(*winless("a"), *winless("b")))
    assert "mean return (95%)" not in tables_of(summary)["standings"].header
    assert len(tables_of(summary)["returns"].rows) == 6
    mixed = summarise(frame(*winless(), played("mcts", [True], game="won")))
    assert (mixed.ranked_by, [*mixed.returns_by_game]) == ("wins", ["g"])


@pytest.mark.parametrize("games", ["a", "ab"])
def test_the_export_has_returns_and_no_win_rates(tmp_path, games):
    parts = [part for game in games for part in winless(game)]
    Comparison(tmp_path / "a.sqlite", frame(*parts)).export(tmp_path)
    page = (tmp_path / "report.html").read_text()
    assert ("Retention of return" in page, "win rate" in page.lower()) == (True, False)
    assert "mean_return" in (tmp_path / "standings.csv").read_text()


def test_p_agrees_with_the_interval_and_is_no_less_than_students():
    rng = np.random.default_rng(0)
    for _ in range(40):
        gains = rng.normal(rng.normal(), 1, rng.integers(2, 30))
        mean, p = mean_gain(gains), p_of_gain(gains)
        assert (p < 0.05) == (not mean.low <= 0 <= mean.high)
        assert p >= 0.999 * ttest_1samp(gains, 0).pvalue


@pytest.mark.parametrize(
    ("gains", "p"), [([3] * 5, 2 / 2**5), ([-3] * 8, 2 / 2**8), ([0] * 9, 1), ([7], 1)]
)
def test_equal_differences_get_the_sign_test(gains, p):
    assert p_of_gain(np.array(gains, float)) == pytest.approx(p, rel=0.01)


def test_the_interval_of_retention_covers_the_truth():
    rng, covered = np.random.default_rng(0), 0
    for _ in range(60):
        luck = rng.normal(0, 5, 10)
        kept = return_retention(*(luck + mean - rng.exponential(2, 10) for mean in (6, 10, 0)))
        covered += kept.low <= 0.6 <= kept.high
    assert covered >= 56
    assert return_retention(luck, luck, luck).value is None


@pytest.mark.slow
def test_a_comparison_keeps_each_models_accuracy(tmp_path):
    out, models = tmp_path / "a.sqlite", ["true", "tree,steps=600,policy=random"]
    options = {"models": models, "calls": 20, "episodes": 1, "workers": 1, "out": out}

    def compare():
        return fml.compare("gym:support.small_worlds:Corridor", "mcts", **options).summary

    true, learned = (summary := compare()).entrants
    assert true.accuracy is None
    assert learned.accuracy.exact == 1 > learned.accuracy.nothing_changes
    assert tables_of(summary)["predictions"].rows[0][:2] == [learned.name, "1.000"]
    merged = fml.merge_comparisons([out], tmp_path / "b.sqlite")
    assert merged.summary.entrants[1].accuracy == learned.accuracy
    query(out, "DROP TABLE accuracy")
    assert fml.load_comparison(out).summary.entrants[1].accuracy is None
    assert compare().entrants[1].accuracy == learned.accuracy
    query(out, "UPDATE accuracy SET figures = '[]'")
    with pytest.raises(fml.InputError, match="damaged"):
        fml.load_comparison(out)
