"""The command that remakes the figures, and the page that it builds."""

import importlib
from types import SimpleNamespace

import pytest

from support.paths import ROOT


@pytest.fixture(scope="module")
def harness():
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(ROOT / "benchmarks")
        names = ("catalogue", "page", "paths", "results", "running", "targets")
        return SimpleNamespace(**{it: importlib.import_module(f"harness.{it}") for it in names})


def test_the_page_matches_the_files(harness):
    built = harness.page.render(harness.results.read_results(harness.paths.RESULTS))
    page = harness.paths.PAGE.read_text(encoding="utf-8")
    assert page == built, "run python benchmarks/figures.py --page"


def test_every_file_and_target_belongs_to_a_benchmark(harness):
    results = harness.results.read_results(harness.paths.RESULTS)
    named = {it.benchmark for it in harness.targets.read_targets() if it.benchmark}
    assert {*results, *named} - set(harness.catalogue.read_catalogue()) == set()


@pytest.mark.parametrize(
    ("figure", "bound", "value", "verdict"),
    [
        ("won", "at least", "3", "met"),
        ("won", "above", "3", "missed"),
        ("won/games", "at most", "0.7", "missed"),
        ("won/games", "at most", "0.75", "met"),
        ("ratio", "at least", "30", "unclear"),
        ("empty", "at most", "1", "not measured"),
    ],
)
def test_a_target_is_judged_by_its_figure(harness, figure, bound, value, verdict):
    row = {"won": "3", "games": "4", "ratio": "24 to 33", "empty": ""}
    results = {"duel": harness.results.Result("duel", {"all": row})}
    target = harness.targets.Target("Wins", "duel", "all", figure, bound, value)
    assert harness.targets.check(target, results).verdict == verdict


def test_a_second_run_measures_only_the_case_that_failed(harness, tmp_path, monkeypatch):
    def measuring(call, failing=None):
        def measure(case):
            if case == failing:
                raise FileNotFoundError(case)
            return {"call": call}

        monkeypatch.setattr(harness.running, "_function", lambda name: measure)
        return harness.running.run(benchmark, tmp_path, commit=None, workers=1)

    monkeypatch.setattr(harness.running, "_warm_up", lambda: None)
    benchmark = harness.catalogue.Benchmark("trial", 1, measure="any", cases=["a", "b/c", "d"])
    assert measuring(1, failing="b/c") is None
    assert [(it["case"], it["call"]) for it in measuring(2)] == [("a", 1), ("b/c", 2), ("d", 1)]
