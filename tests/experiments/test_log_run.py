import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fml
from fml.experiments.log_run import split_log
from fml.report.coverage import coverage_of
from fml.report.trajectories import trajectories_of
from support.arcade import Catch
from support.paths import LOGS
from support.processes import files


def counter(episodes=20, steps=12):
    """`up` adds 1 and `down` takes 1, but `up` is never tried from 3 on."""
    random, rows = np.random.default_rng(0), []
    for day in range(episodes):
        x = 0
        for _ in range(steps):
            move = "up" if x < 3 and random.random() < 0.7 else "down"
            rows.append((day, x, move, x := x + (1 if move == "up" else -1), x == 3))
    return pd.DataFrame(rows, columns=["day", "<x>", "move", "result", "reward"])


MAPPING = {"episode": "day", "action": "move", "next_<x>": "result"}
FLAGS = [word for pair in MAPPING.items() for word in ("--column", "=".join(pair))]


def test_the_command_fits_tests_and_reports_and_the_model_remembers_the_columns(command):
    counter().to_csv("log.txt", sep="\t", index=False)
    printed = json.loads(command("run", "log.txt", *FLAGS, "--json").out)
    assert (printed["transitions"], printed["evaluation"]["transitions"]) == (192, 48)
    assert printed["evaluation"] == json.loads(Path("out/log/evaluation.json").read_text())
    page, before = Path("out/log/report.html").read_text(), files(Path("out/log"))
    assert "&lt;x&gt;: rises by 1" in page
    assert "<x>" not in page
    assert "<x>: rises by 1" in command("run", "log.txt", *FLAGS).out
    assert "not fitted on this" in command("run", "log.txt", *FLAGS, "--seed", 1).err
    assert "--steps is for games" in command("run", "log.txt", *FLAGS, "--steps", 5).err
    assert "holds other files" in command("run", "log.txt", *FLAGS, "--out", ".").err
    assert files(Path("out/log")) == before

    again = json.loads(command("evaluate", "out/log/model.fml", "log.txt", "--json").out)
    assert again["transitions"] == 240
    tidy = counter(2).set_axis(["episode", "<x>", "action", "next_<x>", "reward"], axis=1)
    assert fml.evaluate(fml.load_model("out/log/model.fml"), tidy).exact.model.value == 1


def test_the_report_shows_what_was_predicted_and_what_was_never_tried(tmp_path):
    (run,) = fml.run(counter(), columns=MAPPING, out=tmp_path)
    table = trajectories_of(run.model, run.test).plot.table.query("sensor == '<x>'")
    real = np.concatenate([it.states[:, 0] for it in run.test.episodes[:3]])
    assert table.real.tolist() == table.predicted.tolist() == real.tolist()
    thinnest = coverage_of(run.model, run.test).ranges[0]
    assert (thinnest.values, thinnest.action, thinnest.cases) == ("3", "up", 0)


@pytest.mark.parametrize("kind", ["points", "grids"])
def test_a_replay_buffer_and_grids_get_a_report(kind, tmp_path):
    if kind == "points":
        log = pd.read_csv(LOGS / "autoreset.csv").drop(columns="episode")
        log = log.sample(frac=1, random_state=0, ignore_index=True)
    else:
        log = fml.collect(fml.load_game(Catch), steps=150, policy="random").to_frame()
    (run,) = fml.run(log, out=tmp_path)
    assert trajectories_of(run.model, run.test).kind == kind
    assert run.report.read_text().endswith("</html>")


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_no_episode_is_on_both_sides_unless_there_are_few():
    log = counter().assign(step=np.arange(240) % 12).query("step != 5")
    train, test = split_log(fml.load_dataset(log, columns=MAPPING), 0)
    days = [{it.origin.seed for it in part.episodes} for part in (train, test)]
    assert (len(days[0]), len(days[1]), days[0] & days[1]) == (16, 4, set())
    train, test = split_log(fml.load_dataset(counter(1, 50), columns=MAPPING), 0)
    assert test.to_frame()["<x>"].tolist() == counter(1, 50)["<x>"][40:].tolist()
    assert len(train) == 40
