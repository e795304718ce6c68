"""The duel: predMCTS against five opponents, its number of samples, and the engine's speed.

python benchmarks/duel.py table
python benchmarks/duel.py samples --plot docs/samples.svg
python benchmarks/duel.py speed

A second call resumes.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from numba import njit, types

import fml
from engine_rollouts import best_rate
from fml.common.intervals import proportion
from fml_engine.contract.compiled.generator import next_int
from fml_engine.contract.compiled.interface import as_arguments
from fml_engine.contract.compiled.jit import BYTES
from fml_engine.contract.compiled.multiplayer import (
    JOINT_FUNCTIONS,
    KEYS,
    MAX_MOVES,
    joint_header_of,
)

OPPONENTS = ["plainmcts", "fomcts", "random", "flatmc", "exhaustive"]
SAMPLES = 1, 2, 5, 10, 20, 60
CALLS = 600


def worded(games: pd.DataFrame) -> str:
    rate = proportion(int((games.outcome == "win").sum()), len(games))
    return f"{100 * rate.value:.1f} ({100 * rate.low:.1f} to {100 * rate.high:.1f}) of {len(games)}"


def table(**options: object) -> None:
    played = fml.compare("duel", "predmcts", opponents=OPPONENTS, episodes=34, **options).episodes
    played["won"] = played.outcome == "win"
    for name, games in played.groupby("game", sort=False):
        rates = 100 * games.groupby(games.level // 2).won.mean().to_numpy().reshape(3, 3)
        cells = [" / ".join(f"{rate:.0f}" for rate in row) for row in rates]
        print("|", " | ".join([name, *cells, worded(games)]), "|")


def samples(plot: Path | None, **options: object) -> None:
    agents = {str(count): f"predmcts,samples={count}" for count in SAMPLES}
    played = fml.compare("duel", agents, opponents="exhaustive", episodes=16, **options).episodes
    rates = []
    for label in agents:
        games = played[played.agent == label]
        rates.append(proportion(int((games.outcome == "win").sum()), len(games)))
        print(label, worded(games))
    if plot:
        figure = Figure(figsize=(5, 3), layout="constrained")
        axes = figure.subplots()
        axes.plot(SAMPLES, [it.value for it in rates], marker="o")
        axes.fill_between(SAMPLES, [it.low for it in rates], [it.high for it in rates], alpha=0.15)
        axes.set(xscale="log", ylabel="win rate, with its 95% interval")
        axes.set_xlabel(f"sampled states that share {CALLS} simulations")
        axes.set_xticks(SAMPLES, map(str, SAMPLES))
        figure.savefig(plot, metadata={"Date": None})


def speed() -> None:
    """Whole games of random moves, with the listing of the legal ones and a copy for each game."""

    @njit(types.int64(*JOINT_FUNCTIONS, BYTES, BYTES, BYTES, KEYS, KEYS, types.int64), _nrt=False)
    def play_out(play, copy, hash, moves, goal, context, root, work, joint, legal, games):
        generator, steps = joint_header_of(root).generator, 0
        for _ in range(games):
            copy(context, root, work, 0)
            while not joint_header_of(work).done:
                for player in range(2):
                    count = moves(context, work, player, legal)
                    joint[player] = legal[next_int(generator, count)] if count else -1
                play(context, work, joint)
                steps += 1
        return steps

    rates = []
    for level in range(0, 18, 2):
        start = fml.load_game("duel").reset(level).position
        keys = np.zeros(2, np.int32), np.zeros(MAX_MOVES, np.int32)
        buffers = start.context, start.buffer, start.buffer.copy(), *keys
        arguments = *as_arguments(*start.rules, kinds=JOINT_FUNCTIONS), *buffers
        rates.append(best_rate(lambda games, given=arguments: play_out(*given, games), 0.5))
    print(f"{min(rates):,.0f} to {max(rates):,.0f} steps/s over the nine pairs of archetypes")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("what", choices=["table", "samples", "speed"])
    parser.add_argument("--out", default="out/duel.sqlite")
    parser.add_argument("--workers", type=int)
    parser.add_argument("--plot", type=Path)
    args = parser.parse_args()
    common = {"calls": CALLS, "out": args.out, "workers": args.workers}
    if args.what == "table":
        table(**common)
    elif args.what == "samples":
        samples(args.plot, **common)
    else:
        speed()
