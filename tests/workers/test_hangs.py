"""Code that hangs or leaks fails its own episodes, and no others."""

import ctypes
import os
import sys
import time
from types import SimpleNamespace

import psutil
import pytest

import fml
from fml.workers.limits import Limits, Usage, Watchdog
from fml.workers.tasks import Task
from fml.workers.worker import Worker
from fml_engine.contract import heartbeat

ASKED = {"levels": [0], "episodes": 1, "calls": 20, "timeout": 1, "memory_mb": 100}
HUNG = "it made no move within the limit of 1 s; mend the hang, or raise --timeout"
LEAKED = "it took more than the limit of 100 MB of memory; mend the leak, or raise --memory-mb"


class Spins:
    def act(self, state):
        while True:
            pass


class HoldsTheGil:
    def act(self, state):
        ctypes.PyDLL(None).sleep(600)


class NeverStarts(Spins):
    def __init__(self):
        time.sleep(600)


class Leaks:
    def act(self, state):
        vars(sys).setdefault("hoard", []).append(b"x" * 30_000_000)
        time.sleep(0.05)
        return "NIL"


class Exits:
    def act(self, state):
        sys.exit(3)


class Slow:
    """Its episode is longer than the timeout, and none of its moves."""

    def act(self, state):
        time.sleep(0.3 * (state.observe().tick < 5))
        return "NIL"


def errors(comparison):
    table = comparison.episodes
    return dict(zip(table.agent, table.error.fillna(""), strict=True))


@pytest.mark.slow
@pytest.mark.parametrize(
    "failing", [{Spins: HUNG, Leaks: LEAKED}, {HoldsTheGil: HUNG, NeverStarts: HUNG}]
)
def test_a_hang_or_a_leak_fails_its_own_episodes_alone(failing):
    with pytest.warns(UserWarning, match="2 of 4 episodes failed"):
        found = fml.compare("crates", [*failing, Slow, "rhea"], **ASKED, workers=1)
    expected = {kind.__name__: error for kind, error in failing.items()}
    assert errors(found) == expected | {"Slow": "", "rhea": ""}


@pytest.mark.slow
def test_an_agent_that_exits_is_not_taken_for_a_killed_one(tmp_path):
    agents = {"exits": Exits, "random": "random"}
    with pytest.raises(RuntimeError, match="SystemExit: 3"):
        fml.compare("crates", agents, **ASKED, workers=1, out=tmp_path / "a.sqlite")
    found = fml.load_comparison(tmp_path / "a.sqlite")
    assert errors(found) == {"exits": "SystemExit: 3", "random": ""}


@pytest.mark.slow
def test_a_hang_in_the_warm_up_and_the_rehearsal_fails_that_agent_alone():
    agents = {"stuck": fml.RHEA(calls=20, heuristic=lambda seen: time.sleep(600)), "rhea": "rhea"}
    with pytest.warns(UserWarning, match="1 of 2 episodes failed"):
        found = fml.compare("crates", agents, **ASKED, workers=1)
    assert errors(found) == {"stuck": HUNG, "rhea": ""}


@pytest.mark.slow
@pytest.mark.parametrize(
    "line",
    [
        "compare crates --agent stuck:Agent --dry-run",
        "compare crates --agent rhea --model tree,steps=50,policy=stuck:Agent --episodes 1",
        "run crates --planner stuck:Agent --steps 200 --episodes 1",
    ],
)
def test_other_commands_end_at_a_hang(command, tmp_path, monkeypatch, line):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "stuck.py").write_text("class Agent:\n  def act(self, state):\n    while 1: pass\n")
    ran = command(*line.split(), "--timeout", 1, "--workers", 1)
    assert (ran.code, HUNG in " ".join(ran.err.split())) == (2, True)


@pytest.mark.slow
def test_a_hang_on_a_cluster_fails_its_own_episodes_alone():
    from distributed import Client, LocalCluster

    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 2}
    with (
        LocalCluster(n_workers=1, **options) as cluster,
        Client(cluster) as client,
        pytest.warns(UserWarning, match="1 of 2 episodes failed"),
    ):
        found = fml.compare("crates", [HoldsTheGil, "random"], **ASKED, cluster=client)
    assert errors(found) == {"HoldsTheGil": HUNG, "random": ""}


def test_a_worker_reads_no_standard_input_and_is_replaced_after_small_leaks():
    def leak(game):
        with heartbeat.watched():
            time.sleep(0.1)
            vars(sys).setdefault("hoard", []).append(b"x" * 30_000_000)
        return os.getpid(), os.path.samestat(os.fstat(0), os.stat(os.devnull)), sys.stdin.read()

    worker, task = Worker(1), Task(leak, fml.load_game("crates"), (), Limits(memory_mb=100))
    try:
        first, second = worker.run(task), worker.run(task)
        assert first == second == (first[0], True, "")
        assert not psutil.pid_exists(first[0])
    finally:
        worker.close()


@pytest.mark.parametrize(
    ("share", "runs", "watched", "seconds"),
    [(1, True, True, 11), (0.25, True, True, 41), (0, False, True, 11), (1, True, False, 100)],
)
def test_waits_for_a_core_and_compiling_do_not_count(monkeypatch, share, runs, watched, seconds):
    now = SimpleNamespace(time=0)
    monkeypatch.setattr(Watchdog, "_measure", lambda _: Usage(now.time, share * now.time, 0, runs))
    watch = Watchdog(psutil.Process(), Limits(timeout=10), 1)
    watch.on_heartbeat(watched)
    while now.time < 100 and not watch.breach():
        now.time += 1
    assert now.time == seconds


def test_the_default_timeout_grows_with_the_budget_and_bad_limits_are_refused():
    assert Limits().for_budget(900, None).timeout == 150
    assert Limits().for_budget(None, 600_000).timeout == 1_260
    for bad in {"timeout": 0}, {"timeout": float("nan")}, {"memory_mb": -1}:
        with pytest.raises(fml.InputError, match=next(iter(bad))):
            fml.compare("crates", "random", **bad)
