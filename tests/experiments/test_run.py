"""`fml.run`. Its stages are tested through the command, in `tests/cli`."""

import json
import threading
from pathlib import Path

import msgspec
import numpy as np
import pytest

import fml
from fml.experiments import jobs
from fml.experiments.jobs import Job, named_agent
from fml.experiments.scheduler import play_in_threads
from fml.experiments.sources import TRUE
from support.processes import files

TINY = {"steps": 200, "calls": 10, "episodes": 1, "policy": "random", "workers": 1}
FLAGS = [it for name, value in TINY.items() for it in (f"--{name}", value)]


def as_json(value):
    return json.loads(msgspec.json.encode(value))


def test_it_gives_the_files_and_the_figures_of_the_command_and_resumes(command):
    printed = json.loads(command("run", "keyhunt", *FLAGS, "--out", "cli", "--json").out)
    stages, counts = [], []
    hooks = {"on_stage": stages.append, "progress": lambda *it: counts.append((stages[-1], *it))}
    runs = fml.run("keyhunt", **TINY, **hooks)
    (run,) = runs
    assert files(run.path) == files(Path("cli"))
    assert (runs.path, run.report) == (Path("out/keyhunt"), Path("out/keyhunt/report.html"))
    made = {"settings": as_json(run.settings), "training": None, "out": "cli"}
    assert as_json(run.summary) | made == printed
    assert runs.pooled["tree"].agents == run.summary.agents
    assert (len(run.model.data_), len(run.played["random"])) == (200, 2)
    assert not any(it.wins for it in run.summary.agents.values())  # so returns are compared
    assert repr(runs).startswith("[<Run of tree on keyhunt in out/keyhunt: mean returns learned ")
    assert stages == ["Collecting", "Fitting", "Playing", "Evaluating"]
    assert {("Collecting", 200, 200), ("Playing", 0, 6), ("Playing", 6, 6)} <= set(counts)

    stages.clear()
    same = TINY | {"train_levels": range(3), "test_levels": "3-4", "calls": np.int64(10)}
    (again,) = fml.run(fml.load_game("keyhunt"), **same, **hooks)
    assert (again.summary.agents, stages) == (run.summary.agents, ["Collecting"])
    with pytest.raises(fml.InputError, match="seed 0, not 1"):
        fml.run("keyhunt", **TINY, seed=1)


@pytest.mark.slow
def test_several_games_and_learners_and_a_shard(command):
    games, learners = ["keyhunt", "crates"], ["tree", "rules"]
    line = "run", *games, *FLAGS, "--learner", "tree,rules", "--test-levels", 4, "--out", "cli"
    printed = json.loads(command(*line, "--json").out)["learners"]
    runs = fml.run(games, **TINY | {"workers": 2}, learner=learners, test_levels=iter([4]))
    assert [it.path for it in runs] == [Path("out", a, b) for a in learners for b in games]
    assert files(runs.path) == files(Path("cli"))
    assert as_json(runs.pooled["rules"]).items() <= printed["rules"].items()
    (part,) = fml.run(games, **TINY, test_levels=[4], shard="2/2", out="part")
    assert files(part.path) == files(runs.by_learner["tree"][1].path)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"games": []}, "games is empty"),
        ({"games": 3}, "game is int"),
        ({"games": "keyhnt"}, "did you mean 'keyhunt'"),
        ({"learner": fml.TreeModel}, "learner is <class"),
        ({"learner": []}, "learner is empty"),
        ({"planner": object()}, "planner is object"),
        ({"policy": None}, "policy is None"),
        ({"minutes": "5"}, "minutes is '5'"),
        ({"minutes": True}, "minutes is True"),
        ({"ms": "5"}, "ms is '5'"),
        ({"steps": 1.5}, "steps is 1.5"),
        ({"seed": None}, "seed is None"),
        ({"test_levels": 3}, "levels is 3"),
        ({"test_levels": []}, "levels is"),
        ({"train_levels": [3], "test_levels": [3]}, "levels of their own"),
        ({"out": 3}, "path is int"),
        ({"shard": "1/2"}, "whole games"),
        ({"timeout": 0}, "timeout is 0"),
        ({"max_ticks": 5}, "its own endings"),
        ({"progress": True}, "progress is True"),
    ],
)
def test_bad_input_is_named_and_leaves_nothing(options, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(fml.InputError, match=message):
        fml.run(**{"games": "keyhunt"} | options)
    assert not list(tmp_path.iterdir())


def test_endings_are_refused_for_a_loaded_game():
    with pytest.raises(fml.InputError, match=r"give them to fml\.load_game"):
        fml.run(fml.load_game("keyhunt"), max_ticks=5)


def test_an_error_on_one_thread_stops_the_episodes_on_the_others(monkeypatch):
    started = threading.Event()

    def play(*_, seed, progress, **__):
        while seed:
            started.set()
            progress(1, 0)
        started.wait()
        raise ZeroDivisionError

    monkeypatch.setattr(jobs, "play", play)
    game, agent = fml.load_game("crates"), named_agent("random", None, None)
    with pytest.raises(ZeroDivisionError):
        play_in_threads([Job(game, agent, TRUE, 0, seed) for seed in (0, 1)], 2, print)


def test_objects_that_are_read_as_a_grid_are_scored_and_reported_as_one(tmp_path):
    fml.run("crates", learner="tree,sensors=local", out=tmp_path / "run", **TINY)
    evaluation = json.loads((tmp_path / "run/results.json").read_text())["summary"]["evaluation"]
    assert 0.9 < evaluation["cell_accuracy"]["model"]["value"] <= 1
    assert "</html>" in (tmp_path / "run/report.html").read_text()
