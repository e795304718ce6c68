"""Accuracy and wins against the steps collected, for exploration and for random play.

Each point is a model of levels 0-2, scored on levels 3-4: `exact` on 500 transitions of random
play, and wins of the default MCTS at 900 calls. A second call resumes.
"""

import argparse
import json
from itertools import product
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

import fml
import suites
from fml.common.intervals import win_rate
from fml_engine.contract.files import write_atomically

POLICIES = ("explore", "random")


def measure(game: object, policy: str, steps: int, episodes: int) -> dict[str, float]:
    model = fml.TreeModel().fit(fml.collect(game, levels=[0, 1, 2], steps=steps, policy=policy))
    played = [
        fml.play(game, fml.MCTS(seed=seed), model=model, level=level, seed=seed)
        for level, seed in product((3, 4), range(episodes))
    ]
    exact = fml.evaluate(model, game, steps=500).exact.model.value
    return {"exact": exact, "wins": sum(it.won for it in played), "runs": len(played)}


def plot(points: pd.DataFrame, path: Path) -> None:
    figure = Figure(figsize=(8, 3), layout="constrained")
    accuracy, play = figure.subplots(1, 2)
    for policy, own in points.groupby("policy"):
        rates = [win_rate(*pair) for pair in zip(own["wins"], own["runs"], strict=True)]
        accuracy.plot(own["steps"], own["exact"], marker="o", label=policy)
        play.plot(own["steps"], [it.value for it in rates], marker="o")
        play.fill_between(
            own["steps"], [it.low for it in rates], [it.high for it in rates], alpha=0.15
        )
    for axes, label in ((accuracy, "exact"), (play, "win rate, with its 95% interval")):
        axes.set(xscale="log", xlabel="steps collected", ylabel=label)
    accuracy.legend()
    figure.savefig(path, metadata={"Date": None})


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--steps", type=int, nargs="+", default=[500, 3_000, 15_000])
    parser.add_argument("--episodes", type=int, default=1, help="on each test level")
    parser.add_argument("--out", type=Path, default=Path("out/learning_curves"))
    args = suites.parse(__doc__, "quick-12", parser)
    args.out.mkdir(parents=True, exist_ok=True)
    rows = []
    for name, policy, steps in product(args.games, POLICIES, args.steps):
        path = args.out / f"{name}-{policy}-{steps}-{args.episodes}.json"
        if not path.exists():
            game = fml.load_game(suites.game_file(args, name))
            write_atomically(path, json.dumps(measure(game, policy, steps, args.episodes)).encode())
        rows.append({"policy": policy, "steps": steps, **json.loads(path.read_text())})
        print(name, rows[-1], flush=True)
    sums = {"exact": "mean", "wins": list, "runs": list}  # by game
    points = pd.DataFrame(rows).groupby(["policy", "steps"], as_index=False).agg(sums)
    print(
        points.assign(wins=points.wins.map(sum), runs=points.runs.map(sum)).to_string(index=False)
    )
    plot(points, args.out / "learning-curves.svg")


if __name__ == "__main__":
    main()
