"""The speed of a state in compiled code, on one core, in CPU time.

A rollout is one copy and up to 10 random steps.
"""

import logging
import time
from collections.abc import Callable

import numpy as np
from numba import njit, types

import fml
from fml_engine.contract.compiled.generator import next_int
from fml_engine.contract.compiled.header import header_of
from fml_engine.contract.compiled.interface import COPY, STEP, Copy, Step, as_arguments
from fml_engine.contract.compiled.jit import BYTES, Bytes
from fml_engine.contract.state import State

DEPTH = 10

# The loop below is compiled on every run, which fml would announce as its own first use.
logging.getLogger("fml").setLevel(logging.ERROR)


@njit(types.int64(STEP, COPY, BYTES, BYTES, BYTES, types.int64), _nrt=False)
def _roll_out(step: Step, copy: Copy, context: Bytes, root: Bytes, work: Bytes, count: int) -> int:
    """Return the number of steps played. The root's generator draws seeds and actions."""
    generator, header = header_of(root).generator, header_of(work)
    steps = 0
    for _ in range(count):
        copy(context, root, work, next_int(generator, 1 << 30))
        for _ in range(DEPTH):
            if header.done:
                break
            step(context, work, header.actions[next_int(generator, max(1, header.action_count))])
            steps += 1
    return steps


def steps_per_second(state: State, seconds: float) -> float:
    step, copy = as_arguments(state.interface.step, state.interface.copy)
    work = np.empty_like(state.buffer)
    return best_rate(
        lambda count: _roll_out(step, copy, state.context, state.buffer, work, count), seconds
    )


def best_rate(run: Callable[[int], int], seconds: float) -> float:
    """Return steps a second, the best of three timings that take about `seconds` together.

    `run` takes a number of rounds, and returns the steps that it played in them.
    """
    run(1)  # may compile
    rates: list[float] = []
    count = 1
    while len(rates) < 3:
        start = time.process_time()
        steps = run(count)
        elapsed = time.process_time() - start
        if elapsed < seconds / 6:
            count *= 2
        else:
            rates.append(steps / elapsed)
    return max(rates)


def warm_up() -> None:
    """Load the libraries and the compiled code, so that no measurement pays for them."""
    game = fml.load_game("crates")
    model = fml.TreeModel().fit(fml.collect(game, steps=1_500))
    steps_per_second(model.start(game.reset().observe()), 0.01)
    fml.MCTS().act(game.reset())
