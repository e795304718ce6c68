"""`fml run` with its defaults on each game of a suite. A second call resumes."""

import argparse
import json
import subprocess
import sys
from pathlib import Path
from statistics import mean

import suites
from fml.estimates import proportion, retention


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--out", type=Path, default=Path("out/retention"))
    parser.add_argument("--seed", default="0")
    args = suites.parse(__doc__, "learning-10", parser)
    print("| game | learned | true | random | exact (nothing changes) | change F1 (ceiling) |")
    print("|---|--:|--:|--:|--:|--:|")
    runs = []
    for name in args.games:
        options = ["--out", args.out / f"{name}-{args.seed}", "--seed", args.seed, "--json"]
        command = [sys.executable, "-m", "fml", "run", suites.game_file(args, name), *options]
        done = subprocess.run(command, capture_output=True, text=True)
        if done.returncode:
            sys.exit(done.stderr)
        runs.append(json.loads(done.stdout))
        play = [f"{it['wins']} ({it['mean_score']:.1f})" for it in runs[-1]["agents"].values()]
        print(f"| {name} | {' | '.join(play)} | {accuracy(runs[-1:])} |", flush=True)

    wins = [sum(run["agents"][agent]["wins"] for run in runs) for agent in runs[0]["agents"]]
    episodes = sum(run["agents"]["true"]["episodes"] for run in runs)
    print(f"| all | {' | '.join(map(str, wins))} | {accuracy(runs)} |\n")
    print(f"Wins of {episodes // len(runs)} episodes a game, with the mean score in brackets.")
    for agent, won in zip(runs[0]["agents"], wins, strict=True):
        print(f"Win rate, {agent}: {proportion(won, episodes)}")
    print(f"Retention: {retention(wins[0], wins[1], episodes)}")
    print(f"Retention over random: {retention(wins[0], wins[1], episodes, wins[2])}")


def accuracy(runs: list[dict]) -> str:
    found = [run["evaluation"] for run in runs]
    exact, idle = (
        mean(it["exact"][key]["value"] for it in found) for key in ("model", "nothing_changes")
    )
    f1 = mean(it["change_f1"]["model"]["value"] for it in found)
    return (
        f"{exact:.3f} ({idle:.3f}) | {f1:.3f} ({mean(it['ceiling']['value'] for it in found):.3f})"
    )


if __name__ == "__main__":
    main()
