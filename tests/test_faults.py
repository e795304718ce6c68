"""A kill at a random moment, or a full disk, loses nothing, and a rerun gives the same result."""

import json
import random
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from typing import NamedTuple

import pytest

import fml
from support.episodes import content
from support.paths import FIXTURES, SUPPORT
from support.performance import performance_table
from support.processes import in_new_process

pytestmark = pytest.mark.slow

KILLS = 2


def episodes_in(folder):
    manifest = folder / "manifest.json"
    has_parts = manifest.exists() and json.loads(manifest.read_bytes())["parts"]
    return content(fml.load_dataset(folder)) if has_parts else []


def results_in(path):
    query = "SELECT agent, level, seed, outcome, score, actions FROM episodes WHERE error IS NULL"
    with closing(sqlite3.connect(path)) as db:
        has_tables = db.execute("SELECT 1 FROM sqlite_master").fetchone()
        return db.execute(query).fetchall() if has_tables else []


def whole_file(path):
    return [path.read_bytes()]


class Job(NamedTuple):
    line: str
    pieces: object  # reads the output as a list, of which a stopped job holds a part
    room: int  # bytes of a file, too few to finish


JOBS = {
    "collect": Job("collect keyhunt --policy random --steps 6000", episodes_in, 8_000),
    "fit": Job("fit {inputs}/logs --overwrite", whole_file, 1_000),
    "compare": Job(
        "compare keyhunt --agent mcts --calls 20 --episodes 12 --workers 1", results_in, 45_056
    ),
    "tune": Job("tune {inputs}/table.csv --overwrite", whole_file, 1_000),
}


class Unbroken(NamedTuple):
    job: Job
    arguments: list
    pieces: list
    seconds: float

    def stored(self, out):
        """Return what a stopped job left, all of which the whole job has too."""
        found = self.job.pieces(out) if out.exists() else []
        assert all(piece in self.pieces for piece in found)
        return found


@pytest.fixture(scope="module", params=JOBS)
def unbroken(request, tmp_path_factory):
    job, inputs = JOBS[request.param], tmp_path_factory.mktemp("inputs")
    shutil.copytree(FIXTURES / "dataset-1", inputs / "logs")
    performance_table(planted=True).to_csv(inputs / "table.csv", index=False)
    arguments = [*(word.format(inputs=inputs) for word in job.line.split()), "--out"]
    start, child = time.monotonic(), in_new_process(*arguments, inputs / "out")
    said = child.communicate()[1]
    assert child.returncode == 0, said
    return Unbroken(job, arguments, job.pieces(inputs / "out"), time.monotonic() - start)


def test_kills_and_a_full_disk_lose_nothing(unbroken, command, tmp_path):
    out, rng = tmp_path / "out", random.Random(0)

    child = in_new_process(*unbroken.arguments, out, room=unbroken.job.room)
    said = child.communicate()[1]
    assert (child.returncode, "Traceback" in said) == (2, False), said
    assert said.splitlines()[-1].startswith(f"error: {out}")
    assert list(tmp_path.rglob("*.tmp")) == []
    before = unbroken.stored(out)
    assert len(before) < len(unbroken.pieces)

    for _ in range(KILLS):
        child = in_new_process(*unbroken.arguments, out)
        time.sleep(unbroken.seconds * rng.uniform(0.3, 0.9))
        child.kill()
        child.communicate()
        after = unbroken.stored(out)
        assert all(piece in after for piece in before)
        before = after

    assert command(*unbroken.arguments, out).code == 0
    assert len(unbroken.stored(out)) == len(unbroken.pieces)


def test_two_runs_on_one_output_leave_it_whole(unbroken, tmp_path):
    children = [in_new_process(*unbroken.arguments, tmp_path / "out") for _ in range(2)]
    endings = sorted((it.communicate()[1], it.returncode)[::-1] for it in children)
    assert endings[0][0] == 0, endings
    assert endings[1][0] == 0 or "another process is writing here" in endings[1][1]
    assert len(unbroken.stored(tmp_path / "out")) == len(unbroken.pieces)


@pytest.mark.parametrize("reader_stays", [True, False])
def test_ctrl_c_ends_a_search_that_would_take_an_hour(reader_stays):
    child = in_new_process("play", "gallery", "--planner", "sample", "--ms", 3_600_000)
    assert "Playing...\n" in iter(child.stderr.readline, "")
    time.sleep(3)
    if not reader_stays:
        child.stderr.close()
    child.send_signal(signal.SIGINT)
    try:
        assert child.wait(timeout=60) == 130
    finally:
        child.kill()
    assert not reader_stays or child.stderr.read().endswith("Stopped.\n")


AWKWARD_PLACES = [
    'exec("interrupt()")',  # as while a dataclass is being made
    "ctypes.CFUNCTYPE(None)(interrupt)(); time.sleep(3600)",  # as while LLVM loads code
]


@pytest.mark.parametrize("place", AWKWARD_PLACES, ids=["generated code", "callback"])
def test_ctrl_c_ends_alike_wherever_it_lands(place, tmp_path, monkeypatch):
    start = "import ctypes, signal, time\ninterrupt = lambda: signal.raise_signal(signal.SIGINT)\n"
    (tmp_path / "awkward.py").write_text(start + place)
    monkeypatch.chdir(tmp_path)
    child = in_new_process("play", "gallery", "--planner", "awkward:Agent")
    try:
        said = child.communicate(timeout=300)[1]
    finally:
        child.kill()
    assert child.returncode == 130
    assert said.endswith("Stopped.\n")
    assert "Traceback" not in said


def test_processes_that_spawn_starts_give_the_same_results():
    subprocess.run([sys.executable, SUPPORT / "spawning.py"], check=True)
