"""The belief of a state that began in mid-episode.

An unknown is something that one observation does not show: a sprite's history, or a type's births
so far. Each has an independent distribution over candidates, and the world holds the likeliest.
"""

import numpy as np

from fml.models.objects.compiled import layout
from fml.models.objects.compiled.layout import CANDIDATE_BYTES, Candidate, World
from fml_engine.contract.compiled.generator import next_float
from fml_engine.contract.compiled.jit import Bytes, kernel

MAX_RUN = 1000  # moves


@kernel
def run_after(run: int, last_direction: int, direction: int) -> int:
    """Return the number of moves in a row in one direction, after one more move."""
    return min(run + 1, MAX_RUN) if direction == last_direction else 1


@kernel
def sprites_end(world: World) -> int:
    """Return the byte offset after the last sprite, where the candidates lie between steps."""
    return layout.SPRITES_OFFSET + layout.SPRITE_BYTES * world.board.slot_count


@kernel
def copy_bytes(source: Bytes, start: int, target: Bytes, destination: int, count: int) -> None:
    for byte in range(np.uint64(count)):  # unsigned, so that LLVM sees a memcpy
        target[np.uint64(destination) + byte] = source[np.uint64(start) + byte]


@kernel
def unpack(state: Bytes, world: World) -> None:
    """Move the candidates from behind the last sprite to `world.candidates`, to make room."""
    world.header.used = sprites_end(world)
    count = world.candidate_count * CANDIDATE_BYTES
    copy_bytes(state, sprites_end(world), state, layout.CANDIDATES_OFFSET, count)


@kernel
def pack(state: Bytes, world: World) -> None:
    """Undo `unpack`."""
    count = world.candidate_count * CANDIDATE_BYTES
    world.header.used = sprites_end(world) + count
    copy_bytes(state, layout.CANDIDATES_OFFSET, state, sprites_end(world), count)


@kernel
def span(world: World, unknown: int) -> tuple[int, int]:
    """Return the index range of an unknown's candidates, which is empty if it is known."""
    first, end = 0, world.candidate_count
    while first < end:
        middle = (first + end) // 2
        if world.candidates[middle].unknown < unknown:
            first = middle + 1
        else:
            end = middle
    while end < world.candidate_count and world.candidates[end].unknown == unknown:
        end += 1
    return first, end


@kernel
def assume(world: World, candidate: Candidate) -> None:
    """Write a candidate's values into the world, where the raw features read them."""
    if candidate.unknown < 0:
        world.born_so_far[~candidate.unknown] = candidate.births
    else:
        sprite = world.board.sprites[candidate.unknown]
        sprite.born_at, sprite.moved_at = candidate.born_at, candidate.moved_at
        sprite.last_direction, sprite.run = candidate.last_direction, candidate.run


@kernel
def assume_likeliest(world: World, first: int, end: int) -> None:
    """`assume` the likeliest of the candidates from `first` to before `end`."""
    best = first
    for index in range(first, end):
        if world.candidates[index].probability > world.candidates[best].probability:
            best = index
    assume(world, world.candidates[best])


@kernel
def draw_unknowns(world: World) -> None:
    """Sample each unknown once and for all, so that a rollout keeps to one history."""
    first = 0
    while first < world.candidate_count:
        end = span(world, world.candidates[first].unknown + 0)[1]
        left = next_float(world.header.generator)
        while first < end - 1 and left >= world.candidates[first].probability:
            left -= world.candidates[first].probability
            first += 1
        assume(world, world.candidates[first])
        first = end
    world.candidate_count = 0


@kernel
def note_move(world: World, slot: int) -> None:
    """Add a sprite's latest move to each history that it may have."""
    sprite = world.board.sprites[slot]
    first, end = span(world, slot)
    for index in range(first, end):
        candidate = world.candidates[index]
        candidate.run = run_after(candidate.run, candidate.last_direction, sprite.last_direction)
        candidate.last_direction, candidate.moved_at = sprite.last_direction, sprite.moved_at


@kernel
def note_birth(world: World, slot: int) -> None:
    """Count a newborn, and give its history to any candidates that its slot still has."""
    sprite = world.board.sprites[slot]
    first, end = span(world, slot)
    for index in range(first, end):
        candidate = world.candidates[index]
        candidate.born_at, candidate.moved_at = sprite.born_at, sprite.moved_at
        candidate.last_direction, candidate.run = sprite.last_direction, sprite.run
    first, end = span(world, -1 - sprite.type)
    for index in range(first, end):
        world.candidates[index].births += 1
