"""The spatial hash of a learned state finds what a look at every sprite finds."""

import random

import numpy as np
import pytest

from fml.models.objects.compiled import board
from fml.models.objects.compiled.codes import EDGE, NOBODY
from fml.models.objects.compiled.layout import MAX_SELECTED
from fml.models.objects.context import FlatTrees, build_context, record_of, set_board
from fml.models.objects.schema import ObjectType, Schema
from fml.models.objects.world import clear_world, new_buffer, sprites_of, world_of
from fml_engine.contract.board import OBJECT

WALL = 2


def empty_world(block):
    """Return a model and a world of 6 by 4 cells, with a wall in column 2 of row 1."""
    schema = Schema([ObjectType(name, "movable") for name in ("a", "b", "wall")], [])
    context, buffer = build_context(schema, FlatTrees(schema, [])), new_buffer()
    walls = np.zeros(1, OBJECT)
    walls["type"], walls["x"], walls["y"] = WALL, 2 * block, block
    set_board(context, schema, (6 * block, 4 * block, block), walls)
    clear_world(buffer)
    return record_of(context), world_of(buffer)


def longest_list(world):
    lengths = [0]
    for first in filter(None, world.board.buckets):
        lengths.append(0)
        slot = first
        while slot != NOBODY:
            slot = world.board.sprites[slot].next_in_bucket
            lengths[-1] += 1
    return max(lengths)


@pytest.mark.parametrize("block", [1, 3, 49, 64, 800, 100_003])
def test_a_cell_is_a_floor_division(block):
    model, _ = empty_world(block)
    edges = [cell * block for cell in (0, 1, -1, 7, 10**9 // block, -(10**9) // block)]
    for pixel in (edge + offset for edge in edges for offset in (-1, 0, 1)):
        assert board.cell_of(model, pixel) == pixel // block


@pytest.mark.parametrize("places", [(0, 10, 20), (-4, 10, 13, 55)])
def test_overlaps_after_random_changes(places):
    (model, world), rng, slots = empty_world(10), random.Random(0), []
    sizes = (10,) if places[0] == 0 else (10, 10, 10, 4, 25)
    for turn in range(1_500):
        x, y, type_id = rng.choice(places), rng.choice(places[:2]), rng.randrange(2)
        change = rng.randrange(4) if turn > 300 else 0
        if change == 0:
            slots.append(board.add_sprite(model, world, type_id, x, y))
        elif change == 1:
            board.remove_sprite(model, world, slots.pop(rng.randrange(len(slots))))
        elif change == 2:
            board.place(model, world.board, rng.choice(slots), x, y)
        else:
            board.reshape(model, world.board, rng.choice(slots), type_id, rng.choice(sizes), 10)
        if turn % 5:
            continue
        slot, (w, h), it = rng.choice(slots), rng.choices(sizes, k=2), sprites_of(world)
        hit = (it["x"] < x + w) & (x < it["x"] + it["w"]) & (it["y"] < y + h)
        found = set(np.flatnonzero(hit & (y < it["y"] + it["h"]) & (it["type"] >= 0))) - {slot}
        types = sum({1 << int(it["type"][other]) for other in found})
        types |= (x < 30 and x + w > 20 and y < 20 and y + h > 10) << WALL
        types |= EDGE * (min(x, y) < 0 or x + w > 60 or y + h > 40)
        assert board.overlap(model, world.board, x, y, w, h, slot) == types
        listed = world.board.overlapping[: world.board.overlap_count].tolist()
        assert len(listed) == len(set(listed) & found) == min(len(found), MAX_SELECTED)
    assert sprites_of(world)["next_twin"].any()


def test_a_pile_is_a_short_list_wherever_it_goes():
    model, world = empty_world(10)
    slots = [board.add_sprite(model, world, turn % 2, 0, 0) for turn in range(600)]
    for x in (3, 6, 20):
        for slot in slots:
            board.place(model, world.board, slot, x, 0)
        assert longest_list(world) < 40
