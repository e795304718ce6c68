"""Steps a second of games and their models as Gymnasium environments, observations included.

Actions are random. The step in which a vector environment restarts plays no action, and is not
counted.
"""

import time
from collections.abc import Callable
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import numpy as np

import fml
from fml.workers.machine import usable_cores
from fml_engine.contract.state import Game
from harness import suites
from harness.results import Row
from measures.keeping import stored_model
from measures.rollouts import best_rate

BATCH, SECONDS = 256, 1.5
Play = Callable[[int], int]
"""Plays so many rounds, and returns the steps in them."""


def vector_environment(name: str, steps: int = 20_000, seconds: float = SECONDS) -> list[Row]:
    """Time one environment and a batch in CPU time, and the batch on all cores by the clock."""
    game, rows = suites.load(name), []
    for title, model in ("true", None), ("learned", model_of(game, name, steps)):
        threaded = batch(game, usable_cores(), model=model)
        row = {it.__name__: best_rate(it(game, model=model), seconds) for it in (single, batch)}
        row["batch_on_all_cores"] = max(_rate_by_the_clock(threaded) for _ in range(3))
        rows.append({"case": f"{name}, {title}"} | row)
    return rows


def model_of(game: Game, name: str, steps: int) -> fml.TreeModel:
    path = Path("batches", f"{name}-{steps}.fml")
    return stored_model(path, partial(fml.collect, game, steps=steps))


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


def _rate_by_the_clock(play: Play) -> float:
    start = time.perf_counter()
    return play(1_000) / (time.perf_counter() - start)
