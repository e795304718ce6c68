"""A user's agent is held to its budget, and a budget in ms is time on a core."""

import copy
import math
import os
import pickle
import subprocess
import sys
import time
from types import SimpleNamespace

import pytest

import fml
from fml.agents.registry import make_planner
from fml.agents.spec import remake, resolve_agents
from fml_search import meter, timer
from fml_search.custom import CustomAgent


def agent(act, **budget):
    """`act` looks ahead, and the first legal action is played."""
    custom = SimpleNamespace(act=lambda state: (act(state), state.observe().actions[0])[1])
    return CustomAgent(custom, 0, budget)


def first(state):
    return state.observe().actions[0]


@pytest.fixture(scope="module")
def states(fitted):
    crates, model = fitted("crates")
    return {
        "true": crates.reset(),
        "learned": model.start(crates.reset().observe()),
        "gym": fml.load_game("CartPole-v1").reset(),
        "gdl": fml.load_game("causeway").reset(),
        "cards": fml.load_game("duel").reset(),
    }


@pytest.mark.parametrize("kind", ["true", "learned", "gym", "gdl", "cards"])
def test_steps_on_every_kind_of_copy_are_counted_and_limited(states, kind):
    def look(state):
        twins = [state.copy(), state.copy(seed=1).copy(), copy.copy(state), copy.deepcopy(state)]
        for twin in twins:
            twin.step(first(twin))

    state, fair = states[kind], agent(look, calls=4)
    before = state.to_text()
    for _ in range(2):
        fair.act(state)
        assert (fair.calls_used, state.to_text()) == (4, before)
    with pytest.raises(fml.InputError, match="more than its 3 calls"):
        agent(look, calls=3).act(state)


@pytest.mark.parametrize(("kind", "calls"), [("true", 2), ("gdl", 1), ("cards", 1)])
def test_a_call_is_what_it_is_for_our_planners(states, kind, calls):
    def simulate(state):
        twin = state.copy()
        for _ in range(2):
            twin.step(first(twin))

    (counted := agent(simulate)).act(states[kind])
    assert counted.calls_used == calls


def test_metering_leaves_no_attribute_on_the_state():
    before = set(vars(state := fml.load_game("crates").reset()))
    agent(lambda given: given.copy().step("UP")).act(state)
    assert set(vars(state)) == before


def test_predictions_and_copies_kept_from_earlier_moves_are_counted(states):
    kept = []

    def look(state):
        kept.append(state.copy())
        kept[0].step("UP")
        state.predict("UP", "LEFT")

    counted = agent(look)
    for _ in range(2):
        counted.act(states["learned"])
        assert counted.calls_used == 3
    agent(lambda state: kept.append(hasattr(state, "predict"))).act(states["true"])
    assert kept[-1] is False
    with pytest.raises(fml.InputError, match="pickled"):
        agent(pickle.dumps).act(states["gym"])


@pytest.mark.parametrize(
    ("kind", "name"),
    [("true", "rhea"), ("true", "hyper"), ("gym", "rhea"), ("gdl", "mcts"), ("cards", "plainmcts")],
)
def test_a_planner_of_ours_inside_an_agent_gets_what_is_left(states, kind, name):
    inner, alone = make_planner(name, calls=100), make_planner(name, calls=60)
    wrapping = agent(inner.act, calls=60)
    wrapping.act(states[kind])
    assert (wrapping.calls_used, inner.calls) == (inner.calls_used, 100)
    assert 0 < wrapping.calls_used <= 60
    if name != "hyper":
        alone.act(states[kind])
        assert inner.root_statistics == alone.root_statistics
    with pytest.raises(fml.InputError, match="more than its 60 calls"):
        agent(lambda state: [inner.act(state) for _ in range(61)], calls=60).act(states[kind])


class Thrifty:
    def act(self, state):
        while state.calls_left:
            state.copy().step("UP")
        return "UP"


class Forwarding(fml.RHEA):
    def __init__(self, **options):
        super().__init__(**options)


@pytest.mark.parametrize(
    ("given", "calls", "used"),
    [(Thrifty, 7, 7), (Thrifty(), None, 900), (Forwarding, 1_000, 1_000)],
)
def test_a_comparison_gives_every_agent_its_budget(states, given, calls, used):
    (resolved,) = resolve_agents(given, calls, None)
    (planner := remake(resolved, 0)).act(states["true"])
    assert used - 20 * (given is Forwarding) <= planner.calls_used <= used


@pytest.fixture
def clock(monkeypatch):
    """`spend` moves it by the ms that the thread runs and those that it waits for a core."""
    now = SimpleNamespace(had=0, wall=0)

    def spend(running, waiting=0):
        now.had, now.wall = now.had + running * 1e6, now.wall + (running + waiting) * 1e6

    monkeypatch.setattr(meter, "time_had_ns", lambda: now.had)
    monkeypatch.setattr(meter, "time", SimpleNamespace(perf_counter_ns=lambda: now.wall))
    return spend


@pytest.mark.parametrize(
    ("moves", "refusal"),
    [
        ([(42, 0)] * 30, None),
        ([(40, 0), (400, 0), *[(40, 0)] * 9], None),  # a garbage collection
        ([(40, 160)] * 30, None),  # it goes by its own time
        ([(1, 3)] * 30, None),
        ([(80, 0)] * 3, "over its 40 ms"),
        ([(1_000, 0)], "over its 40 ms"),
        ([(300, 0), *[(0, 0)] * 9] * 2, "over its 40 ms"),
        ([(8, 32)] * 4, "other work on this machine took 32 of its 40 ms"),
    ],
)
def test_an_agent_is_judged_by_the_time_that_it_had(states, clock, moves, refusal):
    move = [0, 0]
    timed = agent(lambda state: clock(*move), ms=40)
    timed.act(states["true"])

    def play():
        timed.reset()
        for move[:] in moves:
            timed.act(states["true"])

    if refusal is None:
        play()
    else:
        with pytest.raises(fml.InputError, match=refusal):
            play()


def test_an_agent_that_knows_its_time_may_stop_early_on_a_busy_machine(states, clock):
    timed = agent(lambda state: state.ms_left and clock(8, 32), ms=40)
    assert all(timed.act(states["true"]) for _ in range(30))


def test_an_agent_that_steps_for_ever_is_stopped(states, clock):
    def endless(state):
        assert (state.ms_left, state.calls_left) == (40, math.inf)
        for _ in range(100):
            clock(10)
            state.copy().step("UP")
        pytest.fail("it had a second")

    with pytest.raises(fml.InputError, match="over its 40 ms"):
        agent(endless, ms=40).act(states["true"])


@pytest.mark.parametrize(("kind", "name"), [("true", "rhea"), ("true", "mcts"), ("gdl", "uct")])
def test_a_search_is_given_back_its_waits_for_a_core(states, monkeypatch, kind, name):
    """Four fifths of all time are reported as waits, so 10 ms must take about 50."""
    start, planner = time.perf_counter_ns(), make_planner(name, ms=10)
    state = fml.load_game("orchard").reset() if kind == "true" else states[kind]
    planner.act(state)
    planner.reset()
    slow = SimpleNamespace(
        perf_counter_ns=time.perf_counter_ns,
        thread_time_ns=lambda: (time.perf_counter_ns() - start) // 5,
    )
    monkeypatch.setattr(timer, "time", slow)
    monkeypatch.setattr(timer, "waited_ns", lambda: None)
    began = time.perf_counter()
    planner.act(state)
    assert time.perf_counter() - began > 0.04


@pytest.mark.skipif(timer.waited_ns() is None, reason="only Linux counts waits for a core")
def test_time_had_leaves_out_other_work_on_the_core_and_counts_sleep():
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [min(cores)])
    spin = [sys.executable, "-S", "-c", "print(flush=True)\nwhile True: pass"]
    try:
        with subprocess.Popen(spin, stdout=subprocess.PIPE) as rival:
            try:
                rival.stdout.readline()
                had, wall, cpu = timer.time_had_ns(), time.perf_counter_ns(), time.thread_time()
                while time.thread_time() < cpu + 0.1:
                    pass
                assert timer.time_had_ns() - had < time.perf_counter_ns() - wall - 1e7
            finally:
                rival.kill()
    finally:
        os.sched_setaffinity(0, cores)
    had = timer.time_had_ns()
    time.sleep(0.05)
    assert timer.time_had_ns() - had > 2e7
