"""How many workers and threads play under a budget in ms."""

import pytest

import fml
from fml.agents.spec import resolve_agents
from fml.experiments import scheduler
from fml.experiments.jobs import Job
from fml.experiments.sources import TRUE
from fml.workers.pool import ThreadPool


def test_a_budget_in_ms_takes_no_more_workers_than_cores(monkeypatch):
    monkeypatch.setattr(scheduler, "usable_cores", lambda: 2)
    asked = [(None, False), (8, False), (8, True), (1, True)]
    assert [scheduler.count_workers(*it) for it in asked] == [2, 8, 2, 1]


@pytest.mark.parametrize(
    ("planner", "threads"),
    [(fml.RHEA(ms=1), 2), (fml.RHEA(calls=5), 8), (fml.RHEA(ms=1, heuristic=id), 1)],
)
def test_searches_in_python_do_not_share_the_gil_under_ms(monkeypatch, planner, threads):
    sizes = []
    monkeypatch.setattr(scheduler, "usable_cores", lambda: 2)
    monkeypatch.setattr(scheduler, "ThreadPool", lambda size: sizes.append(size) or ThreadPool(1))
    monkeypatch.setattr(scheduler, "play_jobs", lambda *_, **__: ())
    (agent,) = resolve_agents(planner, None, None)
    scheduler.play_in_threads([Job(fml.load_game("crates"), agent, TRUE, 0, 0)], 8, print)
    assert sizes == [threads]
