"""The exports of a comparison, on made-up episodes."""

import csv
import html
import re
from xml.etree import ElementTree

import pytest

import fml
from fml.experiments.compare import Comparison
from fml.report.exports import FILES, to_latex
from fml.report.table import Table
from fml.results.accuracy import Accuracy
from fml.results.costs import Cost
from support.comparisons import frame, played
from support.paths import COMPARISON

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
    for agent, model in (NAMES[0], "true"), (NAMES[0], "tree,steps=10"), ("random", ""):
        steps = 10 if "steps" in model else None
        parts.append(played(agent, [False] * 3, game=NAMES[2], model=model, steps=steps))
    folder = tmp_path_factory.mktemp("export")
    comparison = Comparison(folder / "a.sqlite", frame(*parts))
    comparison.accuracies = {("d", "{}"): Accuracy(9, 0.5, brier=0.25)}
    comparison.costs = {("d", "{}"): Cost(1234, 5.5)}
    comparison.export(folder)
    return folder


def rows(path):
    return list(csv.DictReader(path.read_text().splitlines()))


@pytest.mark.slow
def test_every_plot_comes_as_svg_and_pdf_with_its_table(exported):
    assert {path.name for path in exported.iterdir()} == set(FILES)
    assert all(path.read_bytes().startswith(b"%PDF") for path in exported.glob("*.pdf"))
    curve = [it for it in rows(exported / "curves.csv") if it["name"] == f"{NAMES[0]} on tree"]
    points = [(float(it["steps"]), float(it["win_rate"])) for it in curve]
    assert points == [(10, pytest.approx(1 / 3)), (99, pytest.approx(2 / 3))]


def test_calibration_size_and_time_are_exported_beside_wins_by_game_and_pooled(exported):
    table = [it for it in rows(exported / "models.csv") if it["name"] == f"{NAMES[0]} on tree"]
    figures = {
        (it["game"], it["steps"]): [float(it[key]) for key in ("brier", "size", "fit_seconds")]
        + [it["wins"], it["episodes"]]
        for it in table
    }
    assert figures["", "99"] == [0.25, 1234, 5.5, "4", "6"]
    assert figures[NAMES[0], "99"] == [0.25, 1234, 5.5, "2", "3"]
    for name in ("models.tex", "report.html"):
        assert all(it in (exported / name).read_text() for it in ("0.250", "1,234", "5.50"))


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
    stored = fml.load_comparison(COMPARISON)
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
