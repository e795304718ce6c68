"""Deciding that a game is over."""

from fml_engine.contract.compiled.header import LOSS, WIN
from fml_engine.contract.compiled.jit import kernel
from fml_engine.vgdl.kernels.census import count_living, count_subtypes
from fml_engine.vgdl.kernels.codes import Termination
from fml_engine.vgdl.kernels.level import Ending
from fml_engine.vgdl.kernels.limits import LAST_TICK, MAX_LOG_ENTRIES
from fml_engine.vgdl.kernels.world import World


@kernel
def check_endings(world: World) -> None:
    """End the game by the first termination that holds, or at one of the reference's limits."""
    play, header = world.play, world.play.header
    if play.fault:
        header.done = True
        return
    for i in range(world.level.ending_count):
        ending = world.level.endings[i]
        if _fires(world, ending):
            header.done, header.outcome = True, WIN if _wins(world, ending) else LOSS
            return
    if header.tick >= LAST_TICK:
        header.done, header.truncated, header.outcome = True, True, LOSS
    elif play.log_entries > MAX_LOG_ENTRIES:
        header.done = True


@kernel
def _fires(world: World, ending: Ending) -> bool:
    termination, limit = ending.termination, ending.limit
    if termination == Termination.Timeout:
        return world.play.header.tick >= limit
    count = 0
    for i in range(ending.stypes.count):
        count += count_living(world, ending.stypes.items[i])
    if termination == Termination.StopCounter:
        world.play.gate_closed = count > limit if ending.at_least else count == limit
        return False
    if world.play.gate_closed:
        return False
    if termination == Termination.SpriteCounter:
        return count <= limit
    if termination == Termination.MultiSpriteCounterSubTypes:
        stype = ending.stypes.items[0]
        return count == limit and count_subtypes(world, stype) == ending.sub_types_num
    return count >= limit if ending.at_least else count == limit


@kernel
def _wins(world: World, ending: Ending) -> bool:
    counters, count = world.play.counters, world.level.counter_count
    if not ending.use_counter:
        return world.play.header.score != 0 if ending.count_score else ending.win
    if not ending.compare:
        return count == 1 and counters[0] == ending.counter_limit
    unequal = False
    for i in range(count):
        unequal |= counters[i] != counters[0]
    return unequal
