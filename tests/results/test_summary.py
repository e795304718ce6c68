"""The statistics and the exports of a comparison, on made-up episodes."""

import csv
import html
import re
import shutil
import sqlite3
from contextlib import closing
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import fisher_exact, mannwhitneyu

import fml
from fml.common.intervals import proportion, retention
from fml.experiments.compare import Comparison
from fml.report.exports import FILES, to_latex
from fml.report.tables import Table, tables_of
from fml.results.significance import holm
from fml.results.summary import POINTS, formula_1, summarise
from support.paths import FIXTURES

FIXTURE = FIXTURES / "comparison-1.sqlite"


def played(agent, wins, *, game="g", model="true", scores=None, steps=None, fit=None):
    """One episode for each of `wins`, where None is a failure."""
    return [
        {"game": game, "agent": agent, "model": model, "steps": steps, "fit": fit}
        | {"level": 0, "seed": seed, "won": won, "error": "<broken>" if won is None else None}
        | {"score": None if won is None else scores[seed] if scores else 0.0}
        | dict.fromkeys(("ticks", "calls", "cpu_seconds"), None if won is None else 10)
        | {"fml_version": "0", "digest": "d", "agent_settings": "{}", "model_settings": "{}"}
        for seed, won in enumerate(wins)
    ]


def frame(*parts):
    kinds = {"won": "boolean", "steps": "Int64", "fit": "Int64", "score": float}
    return pd.DataFrame([row for part in parts for row in part]).astype(kinds)


def test_the_published_totals_of_formula_1_points():
    two = [
        played("a", [n < 13], game=str(n)) + played("b", [n >= 13], game=str(n)) for n in range(20)
    ]
    assert [it.points for it in summarise(frame(*two)).entrants] == [451, 409]
    eight = [played(str(a), [a * n % 3 == 0], game=str(n)) for a in range(8) for n in range(20)]
    assert sum(it.points for it in summarise(frame(*eight)).entrants) == pytest.approx(1960)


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


@pytest.mark.parametrize(("count", "kept", "shown"), [(4, 6, 6), (5, 10, 4), (21, 20, 20)])
def test_many_entrants_cut_the_tables_sooner_than_the_tests(count, kept, shown):
    summary = summarise(frame(*(played(f"a{n}", [True, False]) for n in range(count))))
    assert len({(it.first, it.second) for it in summary.tests}) == kept
    table = tables_of(summary)["differences"]
    assert (len(table.rows), "first entrant's" in table.title) == (shown, count > 4)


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


NAMES = ["<script>alert(1)</script>", "=1+1", '_a"b_%$x^$']


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    parts = [played(NAMES[0], [True] * 30, game="clear")]
    parts.append(played("lost", [None] * 3, game=NAMES[1]))
    for game in NAMES[:2]:
        parts.append(played("random", [False] * 3, game=game, model="", scores=[-1, -2, -3]))
        for agent in NAMES:
            parts.append(played(agent, [True, True, False], game=game))
            for steps, fit in ((10, 0), (10, 1), (99, 0)):
                recipe = {"model": f"tree,steps={steps}", "steps": steps, "fit": fit}
                parts.append(played(agent, [True, steps > 10, fit > 0], game=game, **recipe))
    parts += [played(NAMES[1], [False] * 30, game="clear")]
    folder = tmp_path_factory.mktemp("export")
    Comparison(folder / "a.sqlite", frame(*parts)).export(folder)
    return folder


def rows(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def test_every_plot_comes_as_svg_and_pdf_with_its_table(exported):
    assert {path.name for path in exported.iterdir()} == set(FILES)
    assert all(path.read_bytes().startswith(b"%PDF") for path in exported.glob("*.pdf"))
    curve = [it for it in rows(exported / "curves.csv") if it["name"] == f"{NAMES[0]} on tree"]
    points = [(float(it["steps"]), float(it["win_rate"])) for it in curve]
    assert points == [(10, 0.5), (99, pytest.approx(2 / 3))]


def test_names_stay_text(exported):
    page = (exported / "report.html").read_text()
    assert "<script" not in page
    assert "<broken>" not in page
    assert all(name in html.unescape(page) for name in [*NAMES, "<broken>", "3 failed"])
    assert all(it.startswith("data:") for it in re.findall(r'(?:src|href)="([^"]*)', page))
    for path in exported.glob("*.svg"):
        text = "".join(ElementTree.parse(path).getroot().itertext())
        assert [name for name in NAMES if name not in text] == [], path.name
    episodes = rows(exported / "episodes.csv")
    assert {it["agent"] for it in episodes} == {"lost", "random", NAMES[0], "'=1+1", NAMES[2]}
    assert "-1.0" in {it["score"] for it in episodes}


def test_latex_escapes_what_it_would_read_as_markup():
    text = to_latex(Table("", ["a_b%", "x"], [[r"[\input{a}]", "<&~"]]))
    assert r"a\_b\% & x \\" in text
    assert r"{[}\textbackslash{}input\{a\}] & \textless{}\&\textasciitilde{} \\" in text


def test_an_export_replaces_another_only_on_request(tmp_path):
    for name in ("curves.csv", "notes.txt"):
        (tmp_path / name).write_text("old")
    stored = fml.load_comparison(FIXTURE)
    with pytest.raises(fml.InputError, match=r"curves\.csv: exists already"):
        stored.export(tmp_path)
    assert len(list(tmp_path.iterdir())) == 2
    stored.export(tmp_path, overwrite=True)
    assert not (tmp_path / "curves.csv").exists()
    assert (tmp_path / "notes.txt").read_text() == "old"
    assert len(rows(tmp_path / "episodes.csv")) == len(stored.episodes)


@pytest.mark.parametrize("episodes", [0, 2])
def test_a_comparison_with_no_finished_episode_still_reports(tmp_path, episodes):
    failures = frame(played("a", [None]), played("b", [None]))[:episodes]
    Comparison(tmp_path / "a.sqlite", failures).export(tmp_path)
    assert f"0 episodes of {episodes} entrants" in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize(
    "edit",
    [
        "DELETE FROM episodes",
        "UPDATE episodes SET error = 'x', outcome = NULL, score = NULL, ticks = NULL, calls = NULL",
    ],
)
def test_a_file_without_a_finished_episode_is_read(command, tmp_path, edit):
    path = shutil.copy(FIXTURE, tmp_path)
    with closing(sqlite3.connect(path)) as db, db:
        db.execute(edit)
    for options in ([], ["--json"], ["--export", "tables"]):
        ran = command("compare", path, *options)
        assert ran.code == 0
        assert "go by the score" not in ran.out
    assert "0 episodes of" in (tmp_path / "tables" / "report.html").read_text()
    refused = command("tune", path, "--out", "tuned.json")
    assert (refused.code > 0, "no finished episode" in refused.err) == (True, True)
