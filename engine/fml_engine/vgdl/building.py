"""Turning a level into a context and the state before its first tick."""

import math
from collections import Counter
from typing import NamedTuple

import numpy as np

from fml_engine.contract.compiled.jit import Bytes
from fml_engine.vgdl import analysis
from fml_engine.vgdl.description import Description
from fml_engine.vgdl.kernels.cells import FEW_TO_PILE
from fml_engine.vgdl.kernels.level import LEVEL, Level
from fml_engine.vgdl.kernels.limits import MAX_TIMERS
from fml_engine.vgdl.kernels.routes import FRONTIER, fill_routes
from fml_engine.vgdl.kernels.sprite import FIRST_LOOSE
from fml_engine.vgdl.kernels.tick import INITIAL_SPRITES, InitialSprites, start
from fml_engine.vgdl.kernels.timers import queue_timer
from fml_engine.vgdl.kernels.world import (
    CELLS,
    PLAY,
    POOL,
    SCRATCH,
    TIMERS,
    World,
    offset_of,
    record_at,
    world_of,
)
from fml_engine.vgdl.layout import Layout, Placement
from fml_engine.vgdl.packing import pack_rules


class Built(NamedTuple):
    context: Bytes
    start: Bytes  # only the bytes used
    buffer_size: int


def build_level(game: Description, layout: Layout) -> Built:
    cell_count = layout.columns * layout.rows
    free_cells = cell_count - len(layout.obstacles) if game.settings["obs"] else 0
    context = np.zeros(offset_of(LEVEL, "routes") + free_cells**2, np.uint8)
    level: Level = record_at(context, 0, LEVEL)
    level.columns, level.rows, level.block = layout.columns, layout.rows, layout.block
    level.width, level.height = layout.columns * layout.block, layout.rows * layout.block
    level.block_reciprocal = -(-(1 << 40) // layout.block)
    pack_rules(level, game)
    fixed_types = analysis.fixed_types(game) - _piled_types(layout)
    _pack_fixed(level, [p for p in layout.placements if p.type in fixed_types])
    _lay_out_state(level, game)
    if free_cells:
        _pack_routes(context, game, layout)

    buffer = np.zeros(level.scratch_at + SCRATCH.itemsize, np.uint8)
    world = world_of(context, buffer)
    _open_play(world, game, layout)
    loose = [p for p in layout.placements if p.type not in fixed_types]
    start(context, buffer, _initial_sprites(loose, layout))
    world.play.next_id = layout.next_id
    return Built(context, buffer[: world.play.header.used].copy(), len(buffer))


def _piled_types(layout: Layout) -> set[int]:
    """Return the types that a level places in piles, which only loose sprites can form."""
    counts = Counter((it.type, it.column, it.row) for it in layout.placements)
    return {stype for (stype, _, _), count in counts.items() if count > FEW_TO_PILE}


def _pack_fixed(level: Level, placements: list[Placement]) -> None:
    """Give the sprites of a type consecutive handles, and chain those that share a cell."""
    table = np.array(placements, np.int64).reshape(-1, 4)
    by_type = np.argsort(table[:, 1], kind="stable")
    ids, types, columns, rows = table[by_type].T
    kinds, cells = np.asarray(level.kinds), np.asarray(level.cells)
    handles = np.arange(1, len(ids) + 1)
    level.fixed_count = len(ids)
    np.asarray(level.fixed_by_age)[by_type] = handles
    for field, side in ("first_fixed", "left"), ("end_fixed", "right"):
        kinds[field][: level.type_count] = 1 + types.searchsorted(range(level.type_count), side)

    sprites = np.asarray(level.fixed)[1 : len(ids) + 1]
    sprites[:] = kinds["template"][types]
    sprites["id"], sprites["handle"], sprites["cell"] = ids, handles, rows * level.columns + columns
    sprites["rect"]["x"], sprites["rect"]["y"] = columns * level.block, rows * level.block
    sprites["previous"], sprites["within_cell"] = sprites["rect"], True

    indexed = kinds["partners"][types] != 0
    np.bitwise_or.at(cells["types"], sprites["cell"][indexed], kinds["bit"][types[indexed]])
    level.fixed_types = int(np.bitwise_or.reduce(kinds["bit"][types]))
    firsts, afters = cells["first"], sprites["of_cell"]["after"]
    for handle, cell in zip(handles[indexed], sprites["cell"][indexed], strict=True):
        afters[handle - 1], firsts[cell] = firsts[cell], handle


def _lay_out_state(level: Level, game: Description) -> None:
    def after(start: int, size: int) -> int:
        return (start + size + 7) // 8 * 8

    rules = game.interactions.rules
    unbounded = any(rule.delayed for rule in rules)
    level.timer_capacity = MAX_TIMERS if unbounded else len(game.interactions.timers)
    roster_bytes = level.type_count * PLAY["rosters"].base.itemsize
    level.marks_at = after(offset_of(PLAY, "rosters"), roster_bytes)
    level.verdicts_at = level.fixed_count + 1
    level.cells_at = after(level.marks_at, level.verdicts_at + len(rules))
    level.timers_at = after(level.cells_at, level.columns * level.rows * CELLS[0].base.itemsize)
    level.pool_at = after(level.timers_at, level.timer_capacity * TIMERS[0].base.itemsize)
    level.scratch_at = after(level.pool_at, POOL.itemsize)


def _pack_routes(context: Bytes, game: Description, layout: Layout) -> None:
    level: Level = record_at(context, 0, LEVEL)
    free = np.ones(layout.columns * layout.rows, bool)
    free[list(layout.obstacles)] = False
    level.free_cell_count = int(free.sum())
    np.asarray(level.cells)["route_index"][: len(free)] = np.where(free, free.cumsum() - 1, -1)
    # The reference takes any avatar with three actions for one that only moves sideways.
    sideways_only = len(game.sprites.types[layout.player.type].sprite_class.actions) == 3
    fill_routes(context, np.zeros(FRONTIER.itemsize, np.uint8), sideways_only)


def _open_play(world: World, game: Description, layout: Layout) -> None:
    level, play = world.level, world.play
    play.header.evidence = math.inf
    play.population, play.log_entries = level.fixed_count, layout.log_entries
    for number in range(level.type_count):
        kind, roster = level.kinds[number], play.rosters[number]
        roster.count, roster.touching_from = kind.end_fixed - kind.first_fixed, FIRST_LOOSE
        if roster.count:
            roster.born = True
            play.log_entries += kind.log_entries
    for rule in game.interactions.timers:
        due = -1 if rule.values["nextExecution"] == -1 else rule.values["timer"]
        queue_timer(world, level.rules[rule.number], due)


def _initial_sprites(placements: list[Placement], layout: Layout) -> Bytes:
    buffer = np.zeros(INITIAL_SPRITES.itemsize, np.uint8)
    initial: InitialSprites = record_at(buffer, 0, INITIAL_SPRITES)
    initial.player_id, initial.count = layout.player.id, len(placements)
    np.asarray(initial.births)[: len(placements)] = [
        (p.id, p.type, p.column * layout.block, p.row * layout.block) for p in placements
    ]
    return buffer
