"""Effects that move or turn sprites."""

from fml_engine.contract.compiled.generator import next_double, next_int
from fml_engine.contract.compiled.jit import kernel
from fml_engine.vgdl.kernels.bouncing import redirect
from fml_engine.vgdl.kernels.census import choose_exact_type
from fml_engine.vgdl.kernels.codes import NO_TYPE, Effect
from fml_engine.vgdl.kernels.geometry import bearing, centre, trunc, vector
from fml_engine.vgdl.kernels.level import Rule
from fml_engine.vgdl.kernels.life import kill
from fml_engine.vgdl.kernels.physics import note_move, push, random_direction, set_rect, shift
from fml_engine.vgdl.kernels.sprite import NOBODY, Sprite
from fml_engine.vgdl.kernels.world import World, loose_at, sprite_at

_CONTINUOUS_PULL = 10  # takes the place of the block size


@kernel
def run_moving(world: World, rule: Rule, a: Sprite, b: Sprite) -> None:
    effect = rule.effect
    if effect == Effect.stepBack:
        if rule.pixel_perfect and b.handle != NOBODY:
            _back_up_to(world, a, b)
        else:
            set_rect(world, a, a.previous)
    elif effect == Effect.bounceForward:
        dx, dy = bearing(b)
        dx, dy = -dx if dx * b.ox < 0 else dx, -dy if dy * b.oy < 0 else dy
        push(world, a, dx, dy, b.speed)
        a.ox, a.oy = dx, dy
    elif effect == Effect.undoAll:
        _undo_all(world, rule)
    elif effect == Effect.attractGaze:
        if a.oriented and b.oriented and next_double(world.play.header.generator) < rule.prob:
            a.ox, a.oy = b.ox, b.oy
            if rule.align:
                if abs(a.ox) == 1 and a.oy == 0:
                    a.rect.y = b.rect.y
                else:
                    a.rect.x = b.rect.x
                note_move(world, a)
    elif effect == Effect.wrapAround:
        _wrap_around(world, a, rule.offset)
    elif effect == Effect.reverseDirection:
        a.ox, a.oy = -a.ox, -a.oy
    elif effect == Effect.wallStop:
        _back_up_to(world, a, b)
        (ax, ay), (bx, by) = centre(a.rect), centre(b.rect)
        sideways = abs(ax - bx) > abs(ay - by)
        redirect(world, a, 0.0 if sideways else a.ox, a.oy if sideways else 0.0)
    elif effect == Effect.teleportToExit:
        _teleport(world, a, b)
    elif effect == Effect.align:
        if rule.orient:
            a.ox, a.oy = b.ox, b.oy
        a.rect.x, a.rect.y = b.rect.x, b.rect.y
        note_move(world, a)
    elif effect == Effect.pullWithIt:
        _pull(world, rule, a, b)
    elif effect == Effect.flipDirection:
        a.ox, a.oy = vector(random_direction(world))
    else:
        set_rect(world, a, a.previous)
        for _ in range(2):
            a.idle = world.level.kinds[a.type].cooldown
            push(world, a, 0.0, 1.0, a.speed)
        a.ox, a.oy = -a.ox, -a.oy


@kernel
def _back_up_to(world: World, a: Sprite, b: Sprite) -> None:
    """Leave `a` flush against `b` if it came along an axis, and otherwise where it came from."""
    (x, y), (from_x, from_y) = centre(a.rect), centre(a.previous)
    if (x == from_x) == (y == from_y):
        set_rect(world, a, a.previous)
        return
    if x != from_x:
        a.rect.x = b.rect.x - a.rect.w if x > from_x else b.rect.x + b.rect.w
    else:
        a.rect.y = b.rect.y - a.rect.h if y > from_y else b.rect.y + b.rect.h
    note_move(world, a)


@kernel
def _undo_all(world: World, rule: Rule) -> None:
    for stype in range(world.level.type_count):
        roster = world.play.rosters[stype]
        if not (roster.awake and world.level.kinds[stype].takes_turns):
            continue
        world.scratch.effort += roster.count
        handle = roster.first + 0
        for i in range(rule.not_stype.count):
            if rule.not_stype.items[i] == stype:
                handle = NOBODY
        while handle != NOBODY:
            sprite = loose_at(world, handle)
            set_rect(world, sprite, sprite.previous)
            handle = sprite.of_type.after


@kernel
def _wrap_around(world: World, sprite: Sprite, offset: float) -> None:
    level, rect = world.level, sprite.rect
    if sprite.ox != 0:
        rect.x = trunc(offset * rect.w if sprite.ox > 0 else level.width - rect.w * (1 + offset))
    elif sprite.oy != 0:
        rect.y = trunc(offset * rect.h if sprite.oy > 0 else level.height - rect.h * (1 + offset))
    sprite.idle = 0
    note_move(world, sprite)


@kernel
def _teleport(world: World, a: Sprite, portal: Sprite) -> None:
    if not world.level.kinds[portal.type].has_exit or portal.stype == NO_TYPE:
        world.play.log_entries += 1
        return
    exits = choose_exact_type(world, portal.stype + 0)
    if exits.count == 0:
        kill(world, a)
        return
    way_out = sprite_at(world, exits.items[next_int(world.play.header.generator, exits.count)])
    set_rect(world, a, way_out.rect)
    a.idle = 0
    if way_out.oriented:
        a.ox, a.oy = way_out.ox, way_out.oy


@kernel
def _pull(world: World, rule: Rule, a: Sprite, b: Sprite) -> None:
    tick = world.play.header.tick
    if a.pulled_at != tick:
        a.pulled_at, a.pulled_by = tick, 0
    if a.pulled_by & rule.pull_bit:
        return
    a.pulled_by |= rule.pull_bit
    continuous = world.level.kinds[a.type].continuous
    dx, dy = bearing(b)
    shift(
        world, a, dx, dy, trunc(b.speed * (_CONTINUOUS_PULL if continuous else world.level.block))
    )
    if continuous:
        a.rect.y, a.oy = b.rect.y - b.rect.h, 0.0
        note_move(world, a)
    if rule.pixel_perfect:
        set_rect(world, a, b.rect)
