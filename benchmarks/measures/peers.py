"""Steps a second of Griddly, MinAtar and Pgx, beside our engine and learned models.

Every side plays random actions, gives an observation of channels at every step, and starts a new
episode when one ends. All is timed in CPU time, with the process held to one core.

Griddly 1.6.7 plays level 0 of its own ports through its low-level interface, with its vector
observer. Pgx 2.6.0 steps a batch under `jit` and `vmap`, with its own `auto_reset`. It is timed
with a call from Python for each step and with 64 steps in one `scan`, and the faster counts.
"""

import os
from functools import partial
from itertools import cycle, islice
from typing import Any

import numpy as np

from harness import suites
from harness.results import Row
from measures.batches import BATCH, SECONDS, Play, batch, model_of, random_actions, single
from measures.environments import MINATAR_TICKS, load
from measures.rollouts import best_rate

SCANNED = 64


def beside_griddly(name: str, steps: int = 20_000) -> Row:
    model = model_of(game := suites.load(name), name, steps)
    _keep_to_one_core()
    plays = {
        "griddly": griddly(name),
        "engine_single": single(game, levels=[0]),
        "engine_batch": batch(game, levels=[0]),
        "model_batch": batch(game, model=model, levels=[0]),
    }
    return {title: best_rate(play, SECONDS) for title, play in plays.items()}


def beside_pgx(name: str, steps: int = 20_000) -> Row:
    model = model_of(load(f"MinAtar/{name}", max_ticks=MINATAR_TICKS), f"MinAtar-{name}", steps)
    _keep_to_one_core()
    return {
        "minatar": best_rate(own_minatar(name), SECONDS),
        "pgx_batch": max(best_rate(pgx_batch(name, it), SECONDS) for it in (1, SCANNED)),
        "model_single": best_rate(single(model, max_ticks=MINATAR_TICKS), SECONDS),
        "model_batch": best_rate(batch(model, max_ticks=MINATAR_TICKS), SECONDS),
    }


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


def _keep_to_one_core() -> None:
    os.environ["JAX_PLATFORMS"] = "cpu"
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
