"""Steps a second of Griddly, MinAtar and Pgx, beside our engine and learned models, in one run.

    pip install griddly==1.6.7 minatar pgx==2.6.0
    python benchmarks/peers.py                  # or: gvgai, minatar, zelda, breakout, ...

Every side plays random actions, gives an observation of channels at every step, and starts a new
episode when one ends. All is timed in CPU time, with the process held to one core.

Griddly plays level 0 of its own ports through its low-level interface, with its vector observer.
Pgx steps a batch under `jit` and `vmap`, with its own `auto_reset`. It is timed twice, with a call
from Python for each step and with 64 steps in one `scan`, and the faster counts. Our models are
fitted on `--steps` of collected play, and kept in `--out`. The step in which one of our vector
environments restarts plays no action, and is not counted. Asterix and seaquest are for reporting.
"""

import argparse
import os
import sys
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from itertools import cycle, islice
from statistics import geometric_mean
from typing import Any

import numpy as np

import fml
import suites
from engine_rollouts import best_rate
from grids import MINATAR
from vector_env import (
    BATCH,
    MINATAR_TICKS,
    SECONDS,
    Play,
    batch,
    game_of,
    model_file,
    model_options,
    random_actions,
    single,
)

GVGAI = (
    "sokoban",
    "bait",
    "butterflies",
    "labyrinth",
    "zenpuzzle",
    "clusters",
    "cookmepasta",
    "zelda",
)
SCANNED = 64


def griddly(name: str) -> Play:
    from griddly import GriddlyLoader

    game = GriddlyLoader().load(f"Single-Player/GVGAI/{name}.yaml").create_game("None")
    game.load_level(0)
    player = game.register_player("P", "Vector")
    game.init(False)
    game.reset()
    moves = cycle((1 + random_actions(4, 1)).tolist())

    def play(count: int) -> int:
        for move in islice(moves, count):
            done, _ = player.step("move", move, True)
            np.asarray(player.observe())
            if done:
                game.reset()
        return count

    return play


def own_minatar(name: str) -> Play:
    from minatar import Environment

    env = Environment(name)
    env.seed(0)
    env.reset()
    legal = np.array(env.minimal_action_set())
    moves = cycle(legal[random_actions(len(legal))].tolist())

    def play(count: int) -> int:
        for move in islice(moves, count):
            _, done = env.act(move)
            env.state()
            if done:
                env.reset()
        return count

    return play


def pgx_batch(name: str, scanned: int) -> Play:
    """Each call from Python plays `scanned` steps, and returns the observations of all."""
    import jax
    import pgx
    from pgx.experimental import auto_reset

    env = pgx.make(f"minatar-{name}")
    step = jax.vmap(auto_reset(env.step, env.init))

    def advance(carried: Any, actions: Any) -> tuple[Any, Any]:
        key, drawn = jax.random.split(carried[1])
        state = step(carried[0], actions, jax.random.split(drawn, BATCH))
        return (state, key), (state.observation, state.rewards, state.terminated)

    call = jax.jit(advance if scanned == 1 else partial(jax.lax.scan, advance), donate_argnums=0)
    keys = jax.random.split(jax.random.PRNGKey(0), BATCH)
    carried = jax.jit(jax.vmap(env.init))(keys), jax.random.PRNGKey(1)
    actions = random_actions(env.num_actions, BATCH).reshape(-1, scanned, BATCH).squeeze()
    moves = cycle(list(map(jax.device_put, actions.astype(np.int32))))

    def play(count: int) -> int:
        nonlocal carried
        calls = -(-count // scanned)
        for move in islice(moves, calls):
            carried, shown = call(carried, move)
            jax.block_until_ready(shown)
        return calls * scanned * BATCH

    return play


def gvgai_row(args: argparse.Namespace, name: str) -> dict[str, float]:
    game, model = game_of(args, name), fml.load_model(model_file(args, name))
    plays = {
        "Griddly": griddly(name),
        "engine, one": single(game, levels=[0]),
        "engine, batch": batch(game, levels=[0]),
        "model, batch": batch(game, model=model, levels=[0]),
    }
    row = {title: best_rate(play, SECONDS) for title, play in plays.items()}
    return row | {"engine/Griddly": row["engine, batch"] / row["Griddly"]}


def minatar_row(args: argparse.Namespace, name: str) -> dict[str, float]:
    model = fml.load_model(model_file(args, name))
    row = {
        "MinAtar": best_rate(own_minatar(name), SECONDS),
        "Pgx, batch": max(best_rate(pgx_batch(name, it), SECONDS) for it in (1, SCANNED)),
        "model, one": best_rate(single(model, max_ticks=MINATAR_TICKS), SECONDS),
        "model, batch": best_rate(batch(model, max_ticks=MINATAR_TICKS), SECONDS),
    }
    return row | {"model/Pgx": row["model, batch"] / row["Pgx, batch"]}


def print_table(names: list[str], row_of: Callable[[str], dict[str, float]]) -> None:
    rows: list[dict[str, float]] = []
    for name in names:
        rows.append(row_of(name))
        if len(rows) == 1:
            print(f"\n{'steps/s':<16}" + "".join(f"{it:>16}" for it in rows[0]))
        print_row(name, list(rows[-1].values()))
    if rows:
        print_row("geometric mean", [geometric_mean(it[key] for it in rows) for key in rows[0]])


def print_row(name: str, numbers: list[float]) -> None:
    rates = "".join(f"{it:>16,.0f}" for it in numbers[:-1])
    print(f"{name:<16}{rates}{numbers[-1]:>15.2f}x", flush=True)


def main() -> None:
    parser = model_options()
    worlds = {"gvgai": list(GVGAI), "minatar": list(MINATAR), "both": [*GVGAI, *MINATAR]}
    args = suites.parse(__doc__, "both", parser, worlds)
    ports, arcade = ([it for it in args.games if it in own] for own in (GVGAI, MINATAR))
    if len(ports) + len(arcade) < len(args.games):
        parser.error(f"only these games have a peer: {', '.join(worlds['both'])}")
    for package in ["griddly"] * bool(ports) + ["minatar", "pgx"] * bool(arcade):
        if not find_spec(package):
            sys.exit(f"{package} is missing:\n\n" + __doc__.split("\n\n")[1])
    for name in args.games:  # on all cores
        model_file(args, name)
    os.environ["JAX_PLATFORMS"] = "cpu"
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    print_table(ports, partial(gvgai_row, args))
    print_table(arcade, partial(minatar_row, args))


if __name__ == "__main__":
    main()
