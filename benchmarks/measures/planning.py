"""The default planner's costs on level 0. Times are CPU time, and include all that `act` does."""

import resource
import time
from collections.abc import Iterator
from itertools import islice

import fml
from harness import suites
from harness.results import Row
from measures import java


def speed(suite: str) -> list[Row]:
    """Return the calls a second, also over the Java framework's bare steps a second."""
    theirs, machine, rows = java.reference_rates(), java.machine_speed(), []
    for name in suites.games_of([suite]):
        searched = [move for move in islice(_moves(name, calls=900), 200) if move[0]]
        rate = sum(calls for calls, _ in searched) / sum(took for _, took in searched)
        ratio = rate / theirs[name] / machine
        rows.append({"case": name, "calls_per_second": rate, "times_java": ratio})
    return rows


def overruns(name: str, moves: int = 50) -> Row:
    """Count the moves that take over 45 ms of a budget of 40."""
    times = [took * 1e3 for _, took in islice(_moves(name, ms=40), moves)]
    return {"moves": len(times), "late": sum(it > 45 for it in times), "longest_ms": max(times)}


def memory(name: str, ticks: int = 2_000) -> Row:
    """Return the peak memory of the process after the first move and after the last."""
    peaks = [
        resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3
        for _ in islice(_moves(name, ms=40), ticks)
    ]
    return {"ticks": len(peaks), "first_megabytes": peaks[0], "last_megabytes": peaks[-1]}


def _moves(name: str, **budget: int) -> Iterator[tuple[int, float]]:
    """Yield the calls and the seconds of each move of one episode."""
    state, planner = suites.load(name).reset(), fml.MCTS(**budget)
    while not state.header.done:
        start = time.thread_time()
        action = planner.act(state)
        yield planner.calls_used, time.thread_time() - start
        state.step(action)
