"""A first pass over a dataset, before any model: what changes, and what is near a birth."""

from typing import Annotated

import numpy as np
from numba import types

from fml.models.objects.compiled import ticks
from fml.models.objects.compiled.board import bit, cell_at, overlap, overlap_at
from fml.models.objects.compiled.candidates import copy_bytes, pack
from fml.models.objects.compiled.codes import AVATAR_CATEGORY, NOBODY, TYPE_SLOTS, Anchor
from fml.models.objects.compiled.layout import MODEL, WORLD, Board, Model, Sprite, World
from fml.models.objects.compiled.ticks import Numbers, Speeds, Tick, Ticks
from fml_engine.contract.board import Objects
from fml_engine.contract.compiled.generator import Generator, next_float
from fml_engine.contract.compiled.header import mix
from fml_engine.contract.compiled.jit import BYTES, Bytes, dtype_of, entry, f64, flag, i64, kernel

MOTION_BINS, MAX_CAUSES, _STAMP_BINS = 2**17, 2**21, 2**16
_MOTIONS_OF_A_TYPE = 1500  # distinct ones
_BIRTHS_OF_A_KIND = 300  # that are all looked at; later ones ever more rarely
PLACE, BECOMES, BEARS, BEARS_NEARBY = range(4)
"""The kinds of cause: a place; a removed sprite; a parent at an offset; or one within a block."""


class Motion:
    """One distinct change of a sprite's pose, or the pose of a new sprite."""

    cases: i64  # 0 in an empty bin
    digest: i64
    type: i64
    is_new: flag
    wraps: flag  # it went more than a block, to the edge behind
    block: i64
    action: i64  # for an avatar; else 0
    dx: i64
    dy: i64
    w: i64
    h: i64
    landing: i64  # types whose corner it shares afterwards
    old_ox: f64
    old_oy: f64
    ox: f64
    oy: f64


class Cause:
    """One possible cause of a birth."""

    birth: i64  # numbers the births that were looked at
    cases: f64  # births that it stands for
    child: i64  # a type
    kind: i64
    parent: i64  # a type, or -1
    anchor: i64
    dx: f64  # in blocks
    dy: f64
    source: i64  # identifies the frame and the parent's sprite
    moved: flag  # the child is not where the parent was


class Survey:
    """Counts are by type, and by the other type."""

    generator: Annotated[Generator, Generator]
    placed: Annotated[list[int], "i8", TYPE_SLOTS]  # starts, births and moves
    overlapped: Annotated[list[list[int]], "i8", TYPE_SLOTS, TYPE_SLOTS]  # after one of those
    entered: Annotated[list[list[int]], "i8", TYPE_SLOTS, TYPE_SLOTS]  # and not before the tick
    distinct: Annotated[list[int], "i8", TYPE_SLOTS]  # motions
    birth_count: i64
    cause_count: i64
    kinds_of_birth: Annotated[list[int], "i8", _STAMP_BINS]  # births, by a hash of what was there
    stamps: Annotated[list[int], "i8", _STAMP_BINS]  # by a hash of a cause: its latest birth
    motions: Annotated[list[Motion], Motion, MOTION_BINS]  # a hash table
    causes: Annotated[list[Cause], Cause, MAX_CAUSES]


SURVEY = dtype_of(Survey)


@kernel
def _landing(model: Model, board: Board, sprite: Sprite, slot: int) -> int:
    """Return the types on a board whose corner a sprite shares."""
    overlap(model, board, sprite.x + 0, sprite.y + 0, 1, 1, slot)
    cell = cell_at(model, sprite.x + 0, sprite.y + 0)
    aligned = cell >= 0 and sprite.x % model.block == 0 and sprite.y % model.block == 0
    types = model.scenery[cell] if aligned else 0
    for index in range(board.overlap_count):
        other = board.sprites[board.overlapping[index]]
        types |= bit(other.type) if other.x == sprite.x and other.y == sprite.y else 0
    return types


@kernel
def _wraps(model: Model, sprite: Sprite, dx: int, dy: int) -> bool:
    if abs(dx) > abs(dy):
        return abs(dx) > model.block and sprite.x == (0 if dx < 0 else model.width - sprite.w)
    return abs(dy) > model.block and sprite.y == (0 if dy < 0 else model.height - sprite.h)


@kernel
def _note_motion(
    survey: Survey,
    model: Model,
    world: World,
    slot: int,
    old: Sprite,
    is_new: bool,
    action: int,
    left_there: int,
) -> None:
    """Count a sprite's change of pose. `left_there` is what had its new place before."""
    sprite = world.board.sprites[slot]
    dx, dy = (0, 0) if is_new else (sprite.x - old.x, sprite.y - old.y)
    action = action if model.types[sprite.type].category == AVATAR_CATEGORY else 0
    landing = _landing(model, world.board, sprite, slot) | left_there if dx or dy else 0
    wraps = _wraps(model, sprite, dx, dy)
    digest = mix(mix(mix(mix(mix(1, sprite.type + 0), model.block), dx), dy), landing)
    digest = mix(mix(mix(digest, 4 * action + 2 * wraps + is_new), sprite.w + 0), sprite.h + 0)
    for real in (old.ox, old.oy, sprite.ox, sprite.oy):
        digest = mix(digest, int(real * 4096))
    place = digest % MOTION_BINS
    while survey.motions[place].cases and survey.motions[place].digest != digest:
        place = (place + 1) % MOTION_BINS
    motion = survey.motions[place]
    if not motion.cases:
        if survey.distinct[sprite.type] >= _MOTIONS_OF_A_TYPE:
            return
        survey.distinct[sprite.type] += 1
        motion.digest, motion.type, motion.block = digest, sprite.type, model.block
        motion.is_new, motion.wraps, motion.action, motion.landing = is_new, wraps, action, landing
        motion.dx, motion.dy, motion.w, motion.h = dx, dy, sprite.w, sprite.h
        motion.old_ox, motion.old_oy, motion.ox, motion.oy = old.ox, old.oy, sprite.ox, sprite.oy
    motion.cases += 1


@kernel
def _add_cause(
    survey: Survey, first: Cause, kind: int, anchor: int, parent: Sprite, dx: float, dy: float
) -> None:
    """List a further cause of the birth of `first`, unless a like one is listed."""
    key = mix(mix(mix(mix(mix(1, kind), anchor), parent.type + 0), int(dx)), int(dy)) % _STAMP_BINS
    if survey.stamps[key] != first.birth and survey.cause_count < MAX_CAUSES:
        survey.stamps[key] = first.birth
        cause = survey.causes[survey.cause_count]
        survey.cause_count += 1
        cause.birth, cause.cases, cause.child = first.birth, first.cases, first.child
        cause.kind, cause.anchor, cause.parent = kind, anchor, parent.type
        cause.dx, cause.dy, cause.moved = dx, dy, first.moved
        cause.source = first.source + parent.id


@kernel
def _list_causes(survey: Survey, model: Model, old: World, world: World, child: Sprite) -> None:
    """List the sprites within a block as causes, after the first; those on the spot go first."""
    first, block = survey.causes[survey.cause_count - 1], model.block
    is_avatar = model.types[child.type].category == AVATAR_CATEGORY
    for sweep in range(2):
        for slot in range(1, old.board.slot_count):
            was, now = old.board.sprites[slot], world.board.sprites[slot]
            first.moved = was.x != child.x or was.y != child.y
            if was.type < 0 or first.moved != (sweep == 1):
                continue
            gone = now.type < 0 or now.born_at > world.header.tick
            now = was if gone else now
            dx, dy, info = child.x - now.x, child.y - now.y, model.types[was.type]
            near = max(abs(dx), abs(dy)) <= block
            if not first.moved:
                _add_cause(survey, first, BEARS, Anchor.OLD.value, was, 0.0, 0.0)
            anywhere = is_avatar and info.category == AVATAR_CATEGORY
            if gone and (anywhere or not first.moved or (near and not info.still)):
                _add_cause(survey, first, BECOMES, Anchor.NEW.value, was, 0.0, 0.0)
            if not near:
                continue
            _add_cause(survey, first, BEARS_NEARBY, Anchor.NEW.value, was, 0.0, 0.0)
            ahead = abs(dx - now.ox * block) < 1 and abs(dy - now.oy * block) < 1
            if ahead and (now.ox != 0 or now.oy != 0):
                _add_cause(survey, first, BEARS, Anchor.AHEAD.value, was, 0.0, 0.0)
            if dx % block == 0 and dy % block == 0:
                _add_cause(survey, first, BEARS, Anchor.NEW.value, was, dx / block, dy / block)


@kernel
def _note_birth(
    survey: Survey, model: Model, old: World, world: World, slot: int, frame: int
) -> None:
    """Look at a birth, or skip it at random if many like it were looked at."""
    child = world.board.sprites[slot]
    there = overlap(model, old.board, child.x + 0, child.y + 0, 1, 1, 0)
    kind = mix(mix(1, child.type + 0), there) % _STAMP_BINS
    survey.kinds_of_birth[kind] += 1
    cases = max(1.0, survey.kinds_of_birth[kind] / _BIRTHS_OF_A_KIND)
    if next_float(survey.generator) * cases >= 1 or survey.cause_count == MAX_CAUSES:
        return
    survey.birth_count += 1
    first = survey.causes[survey.cause_count]
    survey.cause_count += 1
    first.birth, first.cases, first.child = survey.birth_count, cases, child.type
    first.kind, first.anchor, first.parent, first.source = (
        PLACE,
        Anchor.PLACE.value,
        -1,
        frame << 32,
    )
    first.dx, first.dy = child.x / model.block, child.y / model.block
    _list_causes(survey, model, old, world, child)
    cell, ground = cell_at(model, child.x + 0, child.y + 0), old.board.sprites[0]
    for type_id in range(model.type_count if cell >= 0 else 0):
        if model.scenery[cell] & bit(type_id):
            ground.type = type_id
            _add_cause(survey, first, BEARS, Anchor.OLD.value, ground, 0.0, 0.0)
    ground.type = -1


@kernel
def _note_tick(survey: Survey, model: Model, old: World, world: World, tick: Tick) -> int:
    """Survey the change from `old` to `world`, and return a hash of the sprites afterwards."""
    digest = 0
    for slot in range(1, world.board.slot_count):
        sprite = world.board.sprites[slot]
        if sprite.type < 0:
            continue
        pose = mix(mix(mix(1, sprite.type + 0), sprite.x + 0), sprite.y + 0)
        digest += mix(mix(pose, int(sprite.ox * 1024)), int(sprite.oy * 1024)) >> 16
        is_new = sprite.born_at > world.header.tick
        was = sprite if is_new else old.board.sprites[slot]
        placed = is_new or was.x != sprite.x or was.y != sprite.y
        if not placed and was.ox == sprite.ox and was.oy == sprite.oy:
            continue
        earlier = 0 if is_new else overlap_at(model, old.board, slot, 0, 0)
        now = overlap_at(model, world.board, slot, 0, 0)
        left_there = _landing(model, old.board, sprite, slot) & model.unmoving
        _note_motion(survey, model, world, slot, was, is_new, tick.action, left_there)
        survey.placed[sprite.type] += placed
        other = 0
        while placed and now >> other:
            survey.overlapped[sprite.type][other] += now >> other & 1
            survey.entered[sprite.type][other] += (now & ~earlier) >> other & 1
            other += 1
        if is_new and slot == world.avatar and old.avatar != NOBODY:  # it moved as it changed type
            was = old.board.sprites[old.avatar]
            _note_motion(survey, model, world, slot, was, False, tick.action, left_there)
        if is_new and tick.follows:
            _note_birth(survey, model, old, world, slot, tick.frame)
    return digest


_ARGUMENTS = BYTES, BYTES, BYTES, BYTES, BYTES, types.int64[::1], *ticks.OBSERVATIONS


@entry(types.void(*_ARGUMENTS, ticks.constant("f4")))
def survey_episode(
    memory: Bytes,
    context: Bytes,
    state: Bytes,
    before: Bytes,
    work: Bytes,
    digests: np.ndarray,
    observations: Ticks,
    amounts: Numbers,
    objects: Objects,
    gone: Numbers,
    numbers: Numbers,
    speeds: Speeds,
) -> None:
    """Add an episode to the `Survey` in `memory`, and hash each frame's state into `digests`."""
    survey: Survey = memory.view(SURVEY)[0]
    model: Model = context.view(MODEL)[0]
    world: World = state.view(WORLD)[0]
    for index in range(len(observations)):
        tick: Tick = observations[index]
        copy_bytes(state, 0, before, 0, world.header.used + 0)
        ticks.take_in(model, state, work, tick, objects, gone, numbers, speeds)
        pack(state, world)
        digest = _note_tick(survey, model, before.view(WORLD)[0], world, tick)
        for amount in amounts[index]:
            digest = mix(digest, amount + 0)
        digests[tick.frame] = digest
        world.header.tick += 1
