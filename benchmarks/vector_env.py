"""Steps a second of games and their models as Gymnasium environments, observations included.

    python benchmarks/vector_env.py zelda

Actions are random, and all levels are played. One environment and a batch of 256 on one thread are
timed in CPU time, and the batch on all cores by the clock. The step in which a vector environment
restarts plays no action, and is not counted.
"""

import argparse
import time
from collections.abc import Callable
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import numpy as np

import fml
import suites
from engine_rollouts import best_rate
from fml.workers.machine import usable_cores
from grids import MINATAR
from own_worlds import minatar

BATCH, SECONDS, MINATAR_TICKS = 256, 1.5, 2_500
Play = Callable[[int], int]
"""Plays so many rounds, and returns the steps in them."""


def random_actions(count: int, *shape: int) -> np.ndarray:
    return np.random.default_rng(0).integers(count, size=(1_024, *shape))


def single(source: Any, **options: Any) -> Play:
    env = fml.to_gymnasium(source, **options)
    env.reset(seed=0)
    moves = cycle(random_actions(env.action_space.n).tolist())

    def play(count: int) -> int:
        for move in islice(moves, count):
            if any(env.step(move)[2:4]):
                env.reset()
        return count

    return play


def batch(source: Any, threads: int = 1, **options: Any) -> Play:
    envs = fml.to_gymnasium(source, num_envs=BATCH, threads=threads, **options)
    envs.reset(seed=0)
    moves = cycle(random_actions(envs.single_action_space.n, BATCH))

    def play(count: int) -> int:
        steps = count * BATCH
        for move in islice(moves, count):
            _, _, terminated, truncated, _ = envs.step(move)
            steps -= int(np.count_nonzero(terminated | truncated))
        return steps

    play(500)  # until episodes end at their usual rate
    return play


def game_of(args: argparse.Namespace, name: str) -> Any:
    if name in MINATAR:
        return fml.load_game(partial(minatar, name), max_ticks=MINATAR_TICKS)
    return fml.load_game(suites.game_file(args, name))


def model_file(args: argparse.Namespace, name: str) -> Path:
    """Return the path of a game's model, which is fitted if it is not there."""
    path = args.out / f"{name}-{args.steps}.fml"
    if not path.exists():
        args.out.mkdir(parents=True, exist_ok=True)
        data = fml.collect(game_of(args, name), steps=args.steps)
        fml.TreeModel().fit(data).save(path)
    return path


def model_options() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser()
    parser.add_argument("--out", type=Path, default=Path("out/vector-env"), help="for the models")
    parser.add_argument("--steps", type=int, default=20_000, help="that a model is fitted on")
    return parser


def rate_by_the_clock(play: Play) -> float:
    start = time.perf_counter()
    return play(1_000) / (time.perf_counter() - start)


def main() -> None:
    args, cores = suites.parse(__doc__, "zelda", model_options()), usable_cores()
    print(f"{'steps/s':<24}{'one':>12}{'batch':>12}{f'{cores} threads':>12}")
    for name in args.games:
        game, model = game_of(args, name), fml.load_model(model_file(args, name))
        for title, on in ("true", None), ("learned", model):
            rates = [best_rate(it(game, model=on), SECONDS) for it in (single, batch)]
            rates.append(max(map(rate_by_the_clock, [batch(game, cores, model=on)] * 3)))
            print(
                f"{f'{name}, {title}':<24}" + "".join(f"{it:>12,.0f}" for it in rates), flush=True
            )


if __name__ == "__main__":
    main()
