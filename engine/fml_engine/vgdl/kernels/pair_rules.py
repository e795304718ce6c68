"""Rules for two sprites that overlap, run in the reference's order."""

from fml_engine.contract.compiled.facts import MAX_CONTACTS
from fml_engine.contract.compiled.jit import inlined, kernel
from fml_engine.vgdl.kernels.bouncing import bounce_off_all
from fml_engine.vgdl.kernels.cells import add_twins, heads_pile
from fml_engine.vgdl.kernels.codes import AS_WRITTEN
from fml_engine.vgdl.kernels.effects import apply, is_shielded, pay
from fml_engine.vgdl.kernels.geometry import centre_cell, overlap
from fml_engine.vgdl.kernels.index import find_near, update_index
from fml_engine.vgdl.kernels.level import Kind, Pass
from fml_engine.vgdl.kernels.limits import MAX_EFFORT
from fml_engine.vgdl.kernels.sprite import DOOMED, FIRST_LOOSE, NOBODY, TOUCHING, Sprite
from fml_engine.vgdl.kernels.world import (
    Handles,
    Roster,
    World,
    append,
    loose_at,
    marks_of,
    set_marks,
    sprite_at,
)


@kernel
def run_pair_rules(world: World) -> None:
    """Apply each pair rule to the sprites that overlap.

    A pair stays armed for the next tick if its sprites overlap, or come to, in this one. This is
    one function because Numba optimises all the effects anew for each caller above them.
    """
    level, play, scratch = world.level, world.play, world.scratch
    update_index(world)
    armed = play.armed | level.ground_pairs
    play.armed = 0
    for number in range(level.pair_pass_count if armed else 0):
        run = level.pair_passes[number]
        if not (armed | play.armed) & run.bit:
            continue
        if is_shielded(world, number):
            play.armed |= run.bit
            continue
        rule, family = level.rules[run.rule], level.kinds[run.first]
        newborn = play.next_id + 0  # sprites from this id on wait for the next pass
        for member in range(family.family_count):
            roster, handle = play.rosters[family.family[member]], NOBODY
            while roster.count and scratch.effort < MAX_EFFORT:
                handle = _next_touching(world, roster, run.mark + 0, handle)
                a = sprite_at(world, handle)
                if handle == NOBODY or a.id >= newborn:
                    break
                if marks_of(world, a) & DOOMED and not rule.in_batch:
                    continue
                complete = rule.in_batch or a.reach != 0
                hits = _find_hits(world, run, a, newborn, complete)
                if hits.count == 0:
                    continue
                if rule.in_batch:
                    for _ in range(bounce_off_all(world, rule, a, hits)):
                        pay(world, rule.payments[AS_WRITTEN])
                i = 0
                while i < hits.count:
                    b, i = sprite_at(world, hits.items[i]), i + 1
                    if not rule.in_batch:
                        if i > 1 and not _test(world, a, b):
                            continue
                        apply(world, rule, a, b)
                    _record_contact(world, a, b)
                    if marks_of(world, a) & DOOMED and not rule.in_batch:
                        break
                    if play.piled and i == 1 and not (complete or rule.idempotent):
                        add_twins(world, hits, level.kinds[run.second], a, newborn)
                        _sort(world, level.kinds[run.second], hits)
                if not (a.moved or marks_of(world, a) & DOOMED):
                    play.armed |= run.bit
                if scratch.moved.count:
                    update_index(world)


@inlined
def _next_touching(world: World, roster: Roster, mark: int, handle: int) -> int:
    """Return the next sprite of a type that has a lane's mark; start from NOBODY."""
    if handle < FIRST_LOOSE:
        fixed = max(handle + 1, roster.touching_from)
        while fixed <= roster.touching_to:
            marks = world.marks.of[fixed]
            if marks & TOUCHING:
                if handle == NOBODY:
                    roster.touching_from = fixed
                if marks & mark:
                    return fixed
                handle = fixed
            fixed += 1
        roster.touching_to = handle
        if handle == NOBODY:
            roster.touching_from = FIRST_LOOSE
        handle = roster.first
    else:
        handle = loose_at(world, handle).of_type.after
    while handle != NOBODY:
        sprite = loose_at(world, handle)
        if sprite.marks & mark or sprite.reach:
            break
        handle = sprite.of_type.after
    return handle


@inlined
def _find_hits(world: World, run: Pass, a: Sprite, newborn: int, complete: bool) -> Handles:
    """List, in order, the sprites of the pass's second family that `a` overlaps.

    Unless the list is to be `complete`, it has only the oldest of each pile, which often settles
    the fate of `a`.
    """
    kind, second = world.level.kinds[a.type], world.level.kinds[run.second]
    near = find_near(world, a, kind.lane_partners[run.lane])
    if world.play.piled:
        if heads_pile(world, a):
            append(near, a.of_pile.after)
        if complete:
            add_twins(world, near, second, a, newborn)
    lanes = count = 0
    for i in range(near.count):
        b = sprite_at(world, near.items[i])
        lanes |= int(kind.lanes[b.type])
        if second.ranks[b.type] >= 0 and b.id < newborn and _test(world, a, b):
            near.items[count] = b.handle
            count += 1
    near.count = count
    if not lanes & run.mark:
        set_marks(world, a, marks_of(world, a) & (0xFF ^ run.mark))
    if count > 1:
        _sort(world, second, near)
    return near


@kernel
def _sort(world: World, family: Kind, handles: Handles) -> None:
    """Shell sort, by place in the family and then by age."""
    keys, count = world.scratch.keys, handles.count
    for i in range(count):
        sprite = sprite_at(world, handles.items[i])
        rank = int(family.ranks[sprite.type])
        keys[i] = (rank << 31 | int(sprite.id)) << 16 | int(sprite.handle)
    gap = count // 2
    while gap:
        for i in range(gap, count):
            key, j = keys[i], i
            while j >= gap and keys[j - gap] > key:
                keys[j] = keys[j - gap]
                j -= gap
            keys[j] = key
        gap = (gap + 1) // 3
    for i in range(count):
        handles.items[i] = keys[i] & 0xFFFF


@inlined
def _test(world: World, a: Sprite, b: Sprite) -> bool:
    """Test for overlap. As a side effect, set `a.grounded` if it is falling onto a solid `b`."""
    kinds, rect, floor = world.level.kinds, a.rect, b.rect
    if a.reach and kinds[b.type].solid:
        top = rect.y + a.reach
        across = max(rect.x, floor.x) < min(rect.x + rect.w, floor.x + floor.w)
        reaches = across and max(top, floor.y) < min(top + rect.h, floor.y + floor.h)
        if reaches and b.previous.y > a.previous.y + rect.h // 2 and rect.y > a.previous.y:
            a.grounded = True
    return overlap(rect, floor)


@inlined
def _record_contact(world: World, a: Sprite, b: Sprite) -> None:
    """Note what the avatar or one of its shots has met."""
    level, play = world.level, world.play
    if level.kinds[a.type].is_avatar or a.shot:
        met = b
    elif level.kinds[b.type].is_avatar or b.shot:
        met = a
    else:
        return
    cell = centre_cell(level, met.rect)
    if cell < 0 or level.kinds[met.type].hidden or play.contact_count == MAX_CONTACTS:
        return
    for i in range(play.contact_count):
        if play.contacts[i].type == met.type and play.contacts[i].cell == cell:
            return
    contact = play.contacts[play.contact_count]
    contact.type, contact.cell = met.type, cell
    play.contact_count += 1
