"""The statistics of a comparison, on made-up episodes."""

import shutil
import sqlite3
from contextlib import closing

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import fisher_exact, mannwhitneyu

import fml
from fml.common.intervals import proportion, retention
from fml.report.exports import to_latex
from fml.report.tables import tables_of
from fml.results.significance import holm
from fml.results.summary import POINTS, formula_1, summarise
from support.comparisons import frame, played
from support.paths import COMPARISON, FIXTURES


def test_the_published_totals_of_formula_1_points():
    two = [
        played("a", [n < 13], game=str(n)) + played("b", [n >= 13], game=str(n)) for n in range(20)
    ]
    assert [it.points for it in summarise(frame(*two)).entrants] == [451, 409]
    eight = [played(str(a), [a * n % 3 == 0], game=str(n)) for a in range(8) for n in range(20)]
    assert sum(it.points for it in summarise(frame(*eight)).entrants) == pytest.approx(1960)


def test_an_agent_gains_no_points_by_failing_where_it_would_lose():
    quits, plays = played("quits", [True, None, None]), played("plays", [True, True, False])
    assert summarise(frame(quits, plays)).ranking == ["plays", "quits"]
    quits = played("quits", [False, None, None], scores=[10, 0, 0])
    plays = played("plays", [False] * 3, scores=[12, 2, 2])
    assert summarise(frame(quits, plays)).ranking == ["plays", "quits"]


def test_ties_go_to_the_score_then_the_shorter_game_and_then_are_shared():
    results = [(0.5, 1, 9), (0.5, 2, 99), (0.5, 1, 8), (0.6, 0, 99), (0.5, 1, 9)]
    assert formula_1(results) == [11, 18, 15, 25, 11]


@given(st.lists(st.tuples(*[st.integers(0, 2)] * 3), max_size=14))
def test_points_add_up_and_ignore_the_order(results):
    assert sum(formula_1(results)) == pytest.approx(sum(POINTS[: len(results)]))
    assert formula_1(results[::-1]) == formula_1(results)[::-1]


@given(st.lists(st.floats(0, 1), max_size=12))
def test_holm_rejects_what_the_stepwise_procedure_does(p_values):
    rejected = []
    for rank, p in enumerate(sorted(p_values)):
        if p * (len(p_values) - rank) >= 0.05:
            break
        rejected.append(p)
    assert sorted(np.array(p_values)[holm(np.array(p_values)) < 0.05]) == rejected


@pytest.mark.parametrize("seed", range(3))
def test_the_heat_map_counts_what_scipy_finds_pair_by_pair(seed):
    rng, rates, games = np.random.default_rng(seed), {"a": 0.75, "b": 0.45, "c": 0.3}, "uvwxyz"
    wins = {
        (agent, game): [None if rng.random() < 0.02 else it for it in rng.random(24) < rate]
        for agent, rate in rates.items()
        for game in games
    }
    parts = [
        played(agent, its, game=game, scores=[-float(it or 0) for it in its])
        for (agent, game), its in wins.items()
    ]
    cells = {(it.first, it.second): it for it in summarise(frame(*parts)).significance}
    for (better, worse), cell in cells.items():
        tests = []
        for game in games:
            runs = zip(wins[better, game], wins[worse, game], strict=True)
            x, y = np.array([run for run in runs if None not in run], float).T
            table = [[it.sum(), len(it) - it.sum()] for it in (x, y)]
            tests.append((fisher_exact(table).pvalue, x.mean() > y.mean()))
        p, ahead = map(np.array, zip(*tests, strict=True))
        assert (cell.games_by_wins, cell.games_by_wins_holm) == (
            sum(ahead & (p < 0.05)),
            sum(ahead & (holm(p) < 0.05)),
        )
        assert (cell.games_by_wins, cell.games_by_wins_holm) == (
            cells[worse, better].games_by_scores,
            cells[worse, better].games_by_scores_holm,
        )
    assert cells["a", "c"].games_by_wins > 0


def test_the_tables_name_the_games_that_differ_and_the_better_entrant():
    results = {("a", "x"): 0, ("b", "x"): 20, ("a", "y"): 10, ("b", "y"): 13}
    parts = (
        played(who, [n < wins for n in range(20)], game=game)
        for (who, game), wins in results.items()
    )
    summary = summarise(frame(*parts))
    x, y = (it for it in summary.tests if it.measure == "wins")
    assert (x.game, x.ahead, y.game, y.ahead) == ("x", "b", "y", "b")
    assert x.p_holm == 2 * x.p == pytest.approx(2 * fisher_exact([[0, 20], [20, 0]]).pvalue)
    tables = tables_of(summary)
    assert {row[:3] for row in tables["significance"].rows} == {("b", "a", "x")}


@pytest.mark.parametrize(("count", "kept", "shown"), [(8, 28, 28), (9, 36, 8), (21, 20, 20)])
def test_many_entrants_cut_the_tables_sooner_than_the_tests(count, kept, shown):
    summary = summarise(frame(*(played(f"a{n}", [True, False]) for n in range(count))))
    assert len({(it.first, it.second) for it in summary.tests}) == kept
    table = tables_of(summary)["differences"]
    assert (len(table.rows), "first entrant's" in table.title) == (shown, count > 8)


def test_scores_of_many_values_get_the_usual_mann_whitney_test():
    ours, theirs = [1.0, 2, 2, 5, 7, 9], [0.0, 0, 1, 2, 3, 3]
    parts = (played(who, [True] * 6, scores=it) for who, it in (("a", ours), ("b", theirs)))
    _, found = summarise(frame(*parts)).tests
    assert (found.ahead, found.p) == ("a", pytest.approx(mannwhitneyu(ours, theirs).pvalue))


def test_equal_results_are_not_significant():
    summary = summarise(frame(played("a", [True] * 30), played("b", [True] * 30)))
    assert [it.games_by_wins + it.games_by_scores for it in summary.significance] == [0, 0]
    assert summary.differences[0].win_rate.low < 0 < summary.differences[0].win_rate.high


def test_the_episodes_of_one_game_count_as_one_case_among_games():
    def entrants(games):
        parts = (
            played(who, [who == "a" and n % 2 == 0] * (200 // games), game=str(n))
            for n in range(games)
            for who in "ab"
        )
        return summarise(frame(*parts))

    few, many = entrants(4), entrants(40)
    for summary, games in (few, 4), (many, 40):
        found, expected = summary.entrants[0].win_rate, proportion(games / 2, games)
        assert (found.low, found.high) == pytest.approx((expected.low, expected.high))
    assert [tables_of(it)["differences"].rows[0][-1] for it in (few, many)] == ["no", "yes"]
    assert few.entrants[0].games["0"].win_rate == proportion(50, 50)


def test_a_recipe_is_not_found_better_for_having_several_fits():
    """Both win a fifth of their episodes, but the mean over five fits is seldom 0."""
    rng, parts = np.random.default_rng(0), []
    for game in map(str, range(40)):
        for model, fit in [("true", None), *(("m", fit) for fit in range(5))]:
            parts.append(played("a", rng.random(40) < 0.2, game=game, model=model, fit=fit))
    assert sum(it.games_by_wins for it in summarise(frame(*parts)).significance) <= 4


@pytest.mark.parametrize("score", [0.956, -138.25, 0.0004321, 12345.67])
def test_a_mean_score_keeps_its_digits(score):
    table = tables_of(summarise(frame(played("a", [True], scores=[score]))))["standings"]
    assert f" & {score} & " in to_latex(table)


def test_fits_are_averaged_and_retention_uses_the_runs_that_all_finished():
    summary = summarise(
        frame(
            played("a", [True, True, True, False, None]),
            played("a", [True, True, False, False, True], model="m", fit=0),
            played("a", [True, False, False, False, True], model="m", fit=1),
            played("random", [True, False, False, False, False], model=""),
        )
    )
    true, learned, random = summary.entrants
    assert (true.win_rate, true.failed, true.retention) == (proportion(3, 4), 1, None)
    assert (learned.wins, learned.episodes, learned.win_rate) == (5, 10, proportion(2.5, 5))
    assert [it.win_rate.value for it in learned.fits] == [0.6, 0.4]
    assert learned.retention == retention([1, 0.5, 0, 0], [1, 1, 1, 0], [1] * 4)
    assert learned.retention_over_random == retention(
        [1, 0.5, 0, 0], [1, 1, 1, 0], [1] * 4, [1, 0, 0, 0]
    )
    assert (random.name, random.retention, summary.same_runs) == ("random", None, False)
    assert (summary.differences[0].win_rate.value, summary.differences[0].win_rate.count) == (
        0.375,
        4,
    )


@pytest.mark.parametrize(
    "edit",
    [
        "DELETE FROM episodes",
        "UPDATE episodes SET error = 'x', outcome = NULL, score = NULL, ticks = NULL, calls = NULL",
    ],
)
def test_a_file_without_a_finished_episode_is_read(command, tmp_path, edit):
    path = shutil.copy(COMPARISON, tmp_path)
    with closing(sqlite3.connect(path)) as db, db:
        db.execute(edit)
    for options in ([], ["--json"], ["--export", "tables"]):
        ran = command("compare", path, *options)
        assert ran.code == 0
        assert "go by the score" not in ran.out
    assert "0 episodes of" in (tmp_path / "tables" / "report.html").read_text()
    refused = command("tune", path, "--out", "tuned.json")
    assert (refused.code > 0, "no finished episode" in refused.err) == (True, True)


def test_retention_is_not_taken_over_the_random_play_of_another_fml():
    episodes = fml.load_comparison(FIXTURES / "comparison-1.sqlite").episodes
    assert summarise(episodes).entrants[1].retention_over_random
    episodes.loc[episodes.agent == "random", "agent_settings"] = '{"fml_code": "other"}'
    assert summarise(episodes).entrants[1].retention_over_random is None
