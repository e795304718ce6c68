import json
import os
import pty
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from fml.cli.commands import app
from fml.games.gvgai import catalogue


@pytest.fixture
def command(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(catalogue, "suites", lambda: {"pair": ["keyhunt", "crates"]})
    return lambda line: CliRunner().invoke(app, line.split(), catch_exceptions=False)


def test_check_fails_only_on_errors(command, tmp_path):
    assert command("check pair").exit_code == 0
    (tmp_path / "alone.txt").write_text("BasicGame\n  SpriteSet")
    ran = command("check alone.txt pair --json")
    assert (ran.exit_code, json.loads(ran.stdout)["errors"]) == (1, 1)


def test_games_and_play_take_a_suite(command):
    listed = json.loads(command("games pair --json").stdout)["games"]
    assert [(it["name"], it["source"]) for it in listed] == [
        ("keyhunt", "bundled"),
        ("crates", "bundled"),
    ]
    assert json.loads(command("play pair --planner random --json").stdout)["episodes"] == 2


@pytest.mark.slow
def test_collect_and_run_give_each_game_a_folder(command, tmp_path):
    command("collect pair --steps 50 --out logs")
    assert (tmp_path / "logs/crates/manifest.json").exists()
    line = "run pair --steps 300 --calls 20 --episodes 1"
    printed = json.loads(command(f"{line} --json").stdout)
    assert printed["agents"]["true"]["episodes"] == 4
    assert (tmp_path / "out/crates/report.html").exists()
    has_wins = any(it["wins"] for it in printed["agents"].values())
    assert ("pooled" if has_wins else "nobody won") in command(line).stdout


@pytest.mark.slow
def test_a_person_plays_in_a_terminal(tmp_path):
    (tmp_path / "walk.txt").write_text(
        "BasicGame\n SpriteSet\n InteractionSet\n  wall avatar > killSprite scoreChange=7\n"
        " TerminationSet\n  SpriteCounter stype=wall win=True"
    )
    (tmp_path / "walk_lvl0.txt").write_text("A w")
    ours, theirs = pty.openpty()
    line = [sys.executable, "-m", "fml", "play", "walk.txt", "--human", "--gif", "walk.gif"]
    options = {"cwd": tmp_path, "env": os.environ | {"TERM": "xterm"}}
    child = subprocess.Popen(line, stdin=theirs, stdout=theirs, **options)
    os.close(theirs)
    for awaited, key in [
        (b"tick 0", b"\x1b[C"),
        (b"tick 1", b"d"),
        (b"score 7  win", b"q"),
        (b"1 of 1", b""),
    ]:
        screen = b""
        while awaited not in screen:
            screen += os.read(ours, 4096)
        os.write(ours, key)
    assert child.wait() == 0
    os.close(ours)
    assert (tmp_path / "walk.gif").exists()
