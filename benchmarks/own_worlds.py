"""Gymnasium worlds: learn each, and play 20 unseen seeds on the model and on the true one.

    python benchmarks/own_worlds.py
    python benchmarks/own_worlds.py Taxi-v4 CartPole-v1 --agents learned true --learner rules
    python benchmarks/own_worlds.py Pendulum --planners mcts rhea olets --calls 200
    python benchmarks/own_worlds.py MinAtar/space_invaders --agents true --planners mcts rhea
    python benchmarks/own_worlds.py log

`Pendulum` has its torque cut into three choices. MinAtar's games need `pip install minatar`, and
`LunarLander-v3` needs `pip install box2d pygame-ce`. `log` loads a CSV file of a million rows and
20 sensors. Datasets are kept in `--out`.
"""

import argparse
import subprocess
import sys
import time
from collections import Counter
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import fml
from fml.common.intervals import mean_of, proportion, return_text
from fml.models.learners.registry import make_learner

DOOR_KEY = "MiniGrid-DoorKey-{0}x{0}-v0".format
WINS = {
    "Taxi-v4": "terminated",
    "FrozenLake-v1": "reward>0",
    "CartPole-v1": "truncated",
    "MountainCar-v0": "terminated",
    "Acrobot-v1": "terminated",
    "Pendulum": None,
    DOOR_KEY(8): "reward>0",
}
TRAINED_ON = {DOOR_KEY(8): [DOOR_KEY(5), DOOR_KEY(6)]}


def minatar(game: str) -> Any:
    from minatar.gym import BaseEnv

    return BaseEnv(game, use_minimal_action_set=True)


def load(name: str, **options: Any) -> Any:
    if name.startswith("MinAtar/"):
        return fml.load_game(partial(minatar, name.split("/")[1]), **options)
    return fml.load_game("Pendulum-v1,action_choices=3" if name == "Pendulum" else name, **options)


def learn(name: str, args: argparse.Namespace) -> Any:
    sources, start = TRAINED_ON.get(name, [name]), time.process_time()
    data = fml.Dataset()
    for source in sources:
        steps = args.steps // len(sources)
        data += fml.collect(load(source), steps=steps, out=args.out / f"{source}-{steps}")
    model = make_learner(args.learner).fit(data)
    print(f"  collected and fitted in {time.process_time() - start:.0f} s")
    if name == "FrozenLake-v1":
        print(f"  largest error of a probability: {worst_probability(model, data):.3f}")
    return model


def measure(name: str, args: argparse.Namespace) -> None:
    """Training is told no win: the verdict only counts the episodes."""
    print(name)
    model = learn(name, args) if "learned" in args.agents else None
    game = load(name, max_ticks=args.max_ticks)
    judged = load(name, max_ticks=args.max_ticks, win=WINS.get(name))
    for agent in args.agents:
        for planner in ["random"] if agent == "random" else args.planners:
            start, on = time.process_time(), model if agent == "learned" else None
            spec = planner if agent == "random" else f"{planner},calls={args.calls}"
            results = [
                fml.play(game, spec, model=on, level=1, seed=seed) for seed in range(args.episodes)
            ]
            wins = sum(list(it.observations(judged))[-1].outcome == "win" for it in results)
            print(
                f"  {agent}, {planner}: {wins} of {len(results)}, "
                f"{proportion(wins, len(results))}; "
                f"return {return_text(mean_of([it.score for it in results]))}; "
                f"{time.process_time() - start:.0f} s",
                flush=True,
            )


def worst_probability(model: Any, data: fml.Dataset, draws: int = 20_000) -> float:
    """Over the pairs of state and action that were tried 500 times."""
    import gymnasium

    table, errors = gymnasium.make("FrozenLake-v1").unwrapped.P, []
    tries = data.to_frame().value_counts(["s0", "action"])
    for state, action in tries[tries >= 500].index:
        guess, gaps = model.start({"s0": state}), Counter[float]()
        for seed in range(draws):
            twin = guess.copy(seed=seed)
            twin.step(action)
            gaps[twin.observe().values[0]] += 1 / draws
        for chance, result, *_ in table[int(state)][int(action)]:
            gaps[result] -= chance
        errors.append(max(map(abs, gaps.values())))
    print(f"  {len(errors)} pairs were tried 500 times")
    return max(errors)


def load_log(out: Path, rows: int = 1_000_000) -> None:
    if not (path := out / "log.csv").exists():
        random = np.random.default_rng(0)
        frame = pd.DataFrame(random.normal(size=(rows, 20)).round(6)).add_prefix("x")
        frame = frame.assign(episode=np.arange(rows) // 100, step=np.arange(rows) % 100)
        frame = frame.assign(action=random.integers(4, size=rows), reward=random.random(rows))
        frame.to_csv(path, index=False)
    code = (
        "import fml, sys, time; data = fml.load_dataset(sys.argv[1]);"
        "peak = [it for it in open('/proc/self/status') if 'VmHWM' in it][0].split()[1];"
        "print(f'{len(data):,} rows: {time.process_time():.1f} s, {int(peak) / 1e6:.2f} GB')"
    )
    subprocess.run([sys.executable, "-c", code, path], check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("worlds", nargs="*", default=[*WINS, "log"])
    parser.add_argument("--out", type=Path, default=Path("out/own_worlds"))
    parser.add_argument("--steps", type=int, default=50_000)
    parser.add_argument("--episodes", type=int, default=20)
    parser.add_argument("--learner", default="tree")
    parser.add_argument("--agents", nargs="+", default=["learned", "random"])
    parser.add_argument("--planners", nargs="+", default=["mcts"])
    parser.add_argument("--calls", type=int, default=900)
    parser.add_argument("--max-ticks", type=int)
    args = parser.parse_args()
    args.out.mkdir(parents=True, exist_ok=True)
    for name in args.worlds:
        if name == "log":
            load_log(args.out)
        else:
            measure(name, args)


if __name__ == "__main__":
    main()
