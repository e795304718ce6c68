"""Rules with no second sprite: timers, and rules for the edge of the board."""

from fml_engine.contract.compiled.jit import kernel
from fml_engine.vgdl.kernels.census import add_exact_type
from fml_engine.vgdl.kernels.codes import NO_TYPE, TIMER_FEEDS_ITSELF
from fml_engine.vgdl.kernels.effects import apply
from fml_engine.vgdl.kernels.geometry import over_edge
from fml_engine.vgdl.kernels.level import Rule
from fml_engine.vgdl.kernels.limits import MAX_EFFORT
from fml_engine.vgdl.kernels.sprite import DOOMED, NOBODY
from fml_engine.vgdl.kernels.timers import queue_timer
from fml_engine.vgdl.kernels.world import World, fail, marks_of, sprite_at


@kernel
def run_timers(world: World) -> None:
    level, play, queue = world.level, world.play, world.timers.queue
    while play.timer_count and queue[play.timer_count - 1].due <= play.header.tick:
        play.timer_count -= 1
        rule = level.rules[queue[play.timer_count].rule]
        if rule.timed_type == NO_TYPE:
            apply(world, rule, level.fixed[NOBODY], level.fixed[NOBODY])
        else:
            kind = level.kinds[rule.timed_type]
            for i in range(kind.family_count):
                if not _apply_to_each(world, rule, kind.family[i] + 0, False):
                    fail(world, TIMER_FEEDS_ITSELF, rule.line)
        if rule.repeating:
            queue_timer(world, rule, play.header.tick + rule.timer)


@kernel
def run_edge_rules(world: World) -> None:
    level, play = world.level, world.play
    for i in range(level.edge_pass_count):
        run = level.edge_passes[i]
        outside = play.rosters[run.first].outside
        if outside and not _apply_to_each(world, level.rules[run.rule], run.first + 0, True):
            play.log_entries += 1


@kernel
def _apply_to_each(world: World, rule: Rule, stype: int, at_edge: bool) -> bool:
    """Go through the sprites of one type. Stop and return False if the rule makes another."""
    roster, subjects = world.play.rosters[stype], world.scratch.subjects
    subjects.count = 0
    add_exact_type(world, stype, subjects)
    if at_edge:
        roster.outside = False
    for i in range(subjects.count if world.scratch.effort < MAX_EFFORT else 0):
        sprite = sprite_at(world, subjects.items[i])
        if at_edge and not over_edge(world.level, sprite.rect):
            continue
        if not (sprite.disabled or marks_of(world, sprite) & DOOMED):
            apply(world, rule, sprite, world.level.fixed[NOBODY])
            if roster.count != subjects.count:
                roster.outside = True
                return False
            if not sprite.marks & DOOMED and over_edge(world.level, sprite.rect):
                roster.outside = True
    return True
