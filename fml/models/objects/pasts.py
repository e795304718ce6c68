"""What a state that follows the training episodes holds of the past, at each of their frames.

A history counts attempted moves, which only the model can infer, so the episodes are replayed.
"""

from typing import Any, NamedTuple

import numpy as np

from fml.models.core.table import Integers
from fml.models.objects.compiled.following.replay import replay
from fml.models.objects.compiled.step import step
from fml.models.objects.context import FlatTrees, build_context
from fml.models.objects.schema import Schema
from fml.models.objects.transitions import NO_STORE, Transitions
from fml.models.objects.world import new_buffer, scratch_buffers, world_of
from fml_engine.contract.compiled.interface import as_arguments
from fml_engine.contract.errors import InputError

_MOST_CASES = 200_000  # of a type; more are subsampled at random


class Pasts(NamedTuple):
    """A case is a sprite in one frame, of a type whose history some tree reads."""

    sprites: Any  # [cases], `Sprite` records
    ticks: Integers  # [cases]
    blocks: Integers  # [cases]: the side of a cell
    births: Integers  # [frames, types]: so far in the episode
    timers: Integers  # [frames, timers, types], as in `World.timers`


def replay_pasts(transitions: Transitions, schema: Schema, trees: FlatTrees) -> Pasts:
    if transitions.names != [info.name for info in schema.types]:
        raise InputError("the model is damaged: its types are not those of its transitions")
    context, state, size = build_context(schema, trees), new_buffer(), len(schema.types)
    world, rng = world_of(state), np.random.default_rng(0)
    board, slots = world.board, np.asarray(world.board.sprites)
    births, timers = np.asarray(world.born_so_far)[:size], np.asarray(world.timers)[:, :size]
    rates, read = np.zeros(size + 1), trees.equivalence.with_history  # the last is for free slots
    rates[read] = _MOST_CASES / np.maximum(transitions.counts.sum(axis=0)[read], 1)
    buffers: list[Any] = [*as_arguments(step), context, state, *scratch_buffers()]
    frames = []
    for each in transitions.each_on_its_board(schema, context, state):
        ticks, _, *lists = each.arguments()
        amounts = _amounts(transitions, schema, each.amounts)
        for tick in range(len(ticks)):
            observed: list[Any] = [ticks[tick : tick + 1], amounts[tick : tick + 1], *lists]
            replay(*buffers, *observed, *NO_STORE)
            held = slots[: board.slot_count]
            held = held.compress(rng.random(len(held)) < rates[held["type"]])
            frames.append((held.tobytes(), tick, each.board[2], births.copy(), timers.copy()))
    sprites, *columns = zip(*frames, strict=True)
    counts = [len(it) // slots.itemsize for it in sprites]
    return Pasts(
        np.frombuffer(b"".join(sprites), slots.dtype),
        np.repeat(columns[0], counts),
        np.repeat(columns[1], counts),
        np.array(columns[2]),
        np.array(columns[3]),
    )


def _amounts(transitions: Transitions, schema: Schema, amounts: np.ndarray) -> np.ndarray:
    """Return [ticks, 1 + the schema's resources]. A user's sensors are not stored, and get 0."""
    found = dict(zip([None, *transitions.resources], amounts.T, strict=True))
    columns = [found.get(name, 0 * amounts[:, 0]) for name in (None, *schema.resources)]
    return np.column_stack(columns)
