"""Replaying episodes that were recorded in the Java framework."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.replaying import replay_games, traced_games


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::fml_engine.vgdl.problems.VGDLWarning")
def test_the_core_suites(shared):
    suites = json.loads((shared / "vgdl" / "suites.json").read_text())
    replay_games(shared / "vgdl", {*suites["planning-20"], *suites["learning-10"], "labyrinth"})


@pytest.mark.slow
@pytest.mark.parametrize(
    ("folder", "options"), [(".", []), ("scrambled", ["--scrambled"])], ids=["plain", "scrambled"]
)
def test_the_reference_checker_finds_every_game_exact(shared, folder, options):
    def check(names):
        command = [sys.executable, "-W", "ignore", shared / "vgdl" / "check_traces.py", *options]
        run = subprocess.run([*command, *names], capture_output=True, text=True)
        assert run.returncode == 0, run.stdout + run.stderr
        assert run.stdout.startswith(f"{len(names)}/{len(names)} games exact")

    games = traced_games(shared / "vgdl" / folder)
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(check, [games[0::2], games[1::2]]))
