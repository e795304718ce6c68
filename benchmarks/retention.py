"""`fml run` on each game of a suite, as one table. A second call resumes.

python benchmarks/retention.py
python benchmarks/retention.py all-122 --steps 50000 --episodes 2
"""

import argparse
import subprocess
import sys
from pathlib import Path
from statistics import mean

import suites
from fml.defaults import STEPS
from fml.estimates import Estimate, proportion
from fml.experiment.results import AgentSummary, Summary, pool, read_results


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--out", type=Path, default=Path("out/retention"))
    parser.add_argument("--steps", default=str(STEPS))
    parser.add_argument("--episodes", default="5", help="on each test level")
    parser.add_argument("--seed", default="0")
    parser.add_argument("--workers", default="2")
    args = suites.parse(__doc__, "learning-10", parser)
    print(
        "| game | learned | true | random | exact (nothing changes) | at 20 | change F1 (ceiling) |"
    )
    print("|---|--:|--:|--:|--:|--:|--:|")
    runs = []
    for name in args.games:
        out = args.out / f"{name}-{args.steps}-{args.episodes}-{args.seed}"
        options = [f"--{key}={vars(args)[key]}" for key in ("steps", "episodes", "seed", "workers")]
        command = [sys.executable, "-m", "fml", "run", suites.game_file(args, name), "--out", out]
        done = subprocess.run([*command, *options], capture_output=True, text=True)
        if done.returncode:
            print(f"| {name} | failed: {done.stderr.splitlines()[-1]} |", flush=True)
            continue
        runs.append(read_results(out / "results.json").summary)
        print_row(name, runs[-1].agents, runs[-1:])
    if not runs:
        sys.exit("no game ran")

    pooled = pool(runs)
    print_row("all", pooled.agents, runs)
    print()
    for agent, summary in pooled.agents.items():
        print(f"Win rate, {agent}: {summary.win_rate}")
    print(f"Retention: {pooled.retention}")
    print(f"Retention over random: {pooled.retention_over_random}")
    for outcome in ("win", "loss"):
        for figure in ("precision", "recall"):
            parts = [getattr(getattr(run.evaluation.endings, outcome), figure) for run in runs]
            print(f"Endings, {outcome}, {figure}: {pooled_share(parts)}")


def pooled_share(parts: list[Estimate]) -> Estimate:
    hits = sum(round(part.value * part.count) for part in parts if part.count)
    return proportion(hits, sum(part.count for part in parts))


def print_row(name: str, agents: dict[str, AgentSummary], runs: list[Summary]) -> None:
    def over_games(figure) -> str:
        values = [it for run in runs if (it := figure(run.evaluation).value) is not None]
        return f"{mean(values):.3f}" if values else "-"

    cells = [
        *(str(agent.wins) for agent in agents.values()),
        f"{over_games(lambda it: it.exact.model)} "
        f"({over_games(lambda it: it.exact.nothing_changes)})",
        over_games(lambda it: it.exact_at[20].model),
        f"{over_games(lambda it: it.change_f1.model)} ({over_games(lambda it: it.ceiling)})",
    ]
    print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
