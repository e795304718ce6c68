"""Predict from many states of values or cells in one call."""

import numpy as np
from numba import types

from fml.models.arrays.compiled.layout import WORLD_BYTES, Array
from fml.models.arrays.compiled.step import world_of
from fml_engine.contract.compiled.header import KEEP_SEED, copy_used
from fml_engine.contract.compiled.interface import STEP, Step
from fml_engine.contract.compiled.jit import BYTES, Bytes, entry


@entry(types.void(STEP, BYTES, BYTES, BYTES, types.f8[:, ::1], types.i8[:, ::1], types.f8[:, ::1]))
def roll_out(
    step: Step,
    context: Bytes,
    start: Bytes,
    work: Bytes,
    numbers: Array,
    actions: Array,
    results: Array,
) -> None:
    """Put each row of `numbers` into the state `start`, play its `actions`, and write it back.

    `numbers` is [cases, values or cells] and `actions` is [cases, steps]. `results` is [cases, 2],
    and gets the return and whether the episode ended.
    """
    for case in range(len(numbers)):
        copy_used(context, start, work, KEEP_SEED)
        header = world_of(work).header
        now, header.score = work[WORLD_BYTES : header.used].view(np.float64), 0.0
        for index in range(len(now)):
            now[index] = numbers[case, index]
        for action in actions[case]:
            step(context, work, action)
        for index in range(len(now)):
            numbers[case, index] = now[index]
        results[case, 0], results[case, 1] = header.score, header.done
