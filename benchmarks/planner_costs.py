"""A planner's calls a second, its overruns of a 40 ms budget, and its memory over a long game.

    python benchmarks/planner_costs.py speed
    python benchmarks/planner_costs.py overruns planning-20
    python benchmarks/planner_costs.py memory pacman --planner maastcts2

Each plays level 0 on one core. Times are CPU time, and include all that `act` does.
"""

import argparse
import csv
import resource
import time
from collections.abc import Iterator
from itertools import islice
from statistics import geometric_mean

import fml
import suites
from engine import REFERENCE_SORT_SECONDS, sort_seconds
from fml.agents.registry import make_planner


def moves(args: argparse.Namespace, name: str, **budget: int) -> Iterator[tuple[int, float]]:
    """Calls and seconds of each move of one episode."""
    state = fml.load_game(suites.game_file(args, name)).reset()
    planner = make_planner(args.planner, **budget)
    while not state.header.done:
        start = time.thread_time()
        action = planner.act(state)
        yield planner.calls_used, time.thread_time() - start
        state.step(action)


def speed(args: argparse.Namespace) -> None:
    with (args.reference / "reference-speed.csv").open() as file:
        java = {row["game"]: float(row["steps_per_second"]) for row in csv.DictReader(file)}
    scale, rates = REFERENCE_SORT_SECONDS / sort_seconds(), {}
    for name in args.games:
        searched = [move for move in islice(moves(args, name, calls=900), 200) if move[0]]
        rates[name] = sum(calls for calls, _ in searched) / sum(took for _, took in searched)
        print(f"{name:<20}{rates[name]:>12,.0f}{rates[name] / java[name] / scale:>8.1f}x")
    ours, theirs = geometric_mean(rates.values()), geometric_mean(java[name] for name in rates)
    print(f"geometric mean: {ours:,.0f} calls/s, {ours / theirs / scale:.1f}x Java's bare steps")
    print(f"This machine runs the sorting loop {scale:.2f} times as fast as the reference's.")


def overruns(args: argparse.Namespace) -> None:
    times = []
    for name in args.games:
        own = [took * 1e3 for _, took in islice(moves(args, name, ms=40), 50)]
        print(f"{name:<20}{len(own):>4} moves, the longest {max(own):.1f} ms", flush=True)
        times += own
    late = sum(took > 45 for took in times)
    print(f"{late} of {len(times)} moves took over 45 ms; the longest took {max(times):.1f}")


def memory(args: argparse.Namespace) -> None:
    for name in args.games:
        for tick, _ in enumerate(moves(args, name, ms=40), 1):
            if tick == 1 or tick % 250 == 0:
                peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3
                print(f"{name}, tick {tick}: the process has peaked at {peak:.0f} MB", flush=True)


def main() -> None:
    jobs = {job.__name__: job for job in (speed, overruns, memory)}
    parser = argparse.ArgumentParser()
    parser.add_argument("job", choices=jobs)
    parser.add_argument("--planner", default="mcts")
    args = suites.parse(__doc__, "all-122", parser)
    make_planner(args.planner).act(fml.load_game("crates").reset())  # loads the compiled code
    jobs[args.job](args)


if __name__ == "__main__":
    main()
