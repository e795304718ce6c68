"""The queue of timers."""

from fml_engine.contract.compiled.jit import kernel
from fml_engine.vgdl.kernels.codes import TOO_MANY_TIMERS
from fml_engine.vgdl.kernels.level import Rule
from fml_engine.vgdl.kernels.limits import LAST_TICK
from fml_engine.vgdl.kernels.world import World, fail

_LONG_AGO = -30_000  # fits the field


@kernel
def queue_timer(world: World, rule: Rule, due: int) -> None:
    """Among timers due in the same tick, the one queued last fires first."""
    play, queue = world.play, world.timers.queue
    if due > LAST_TICK:
        return
    if play.timer_count == world.level.timer_capacity:
        fail(world, TOO_MANY_TIMERS, rule.line)
        return
    place = play.timer_count + 0
    while place and queue[place - 1].due < due:
        queue[place] = queue[place - 1]
        place -= 1
    queue[place].due, queue[place].rule = max(due, _LONG_AGO), rule.number
    play.timer_count += 1
