"""Q-learning from simulated steps, each of which is stored and learned from again and again."""

import math

from fml_engine.contract.compiled.header import mix
from fml_engine.contract.compiled.jit import kernel
from fml_search.compiled.values.layout import (
    AT_ROOT,
    AT_SOURCE,
    AT_TARGET,
    MIXED,
    Memory,
    Place,
    Step,
)
from fml_search.compiled.values.tiles import cut_anew, locate

DISCOUNT = 0.99
_LURE_DISCOUNT = 0.9
_TRIED_LURE = 0.02  # after one try, and less after more
_TILED_RATE = 0.4
_LEAST_RATE = 0.01
_SWEEPS = 4  # over the stored steps, after the tiles were cut anew


@kernel
def worth_of(memory: Memory, place: Place, action: int) -> float:
    total = 0.0
    for tiling in range(memory.mind.tilings):
        total += memory.entries[place.tiles[tiling], action].worth
    return total / memory.mind.tilings


@kernel
def lure_of(memory: Memory, place: Place, action: int) -> float:
    total = 0.0
    for tiling in range(memory.mind.tilings):
        total += memory.entries[place.tiles[tiling], action].staleness
    return 1 - total / memory.mind.tilings


@kernel
def learn(memory: Memory, step: Step) -> None:
    mind, source, action = memory.mind, step.source, int(step.action)
    worth, lure = -math.inf, 0.0
    for other in range(0 if step.ended else memory.entries.shape[1]):
        if step.target.legal >> other & 1:
            worth = max(worth, worth_of(memory, step.target, other))
            lure = max(lure, lure_of(memory, step.target, other))
    if worth == -math.inf:
        worth = -mind.usual / (1 - DISCOUNT)
    first, rate = memory.entries[source.tiles[0], action], _TILED_RATE
    if mind.tilings == 1:
        rate = min(1.0, max(2 / first.tries, _LEAST_RATE)) if first.sequel == MIXED else 1.0
    tries = memory.entries[source.tiles[mind.tilings - 1], action].tries
    gain = step.reward - mind.usual + DISCOUNT * worth - worth_of(memory, source, action)
    fading = lure_of(memory, source, action) - max(_TRIED_LURE / tries, _LURE_DISCOUNT * lure)
    for tiling in range(mind.tilings):
        entry = memory.entries[source.tiles[tiling], action]
        entry.worth += rate * gain
        entry.staleness += max(rate, 0.2) * fading


@kernel
def _count(memory: Memory, step: Step) -> bool:
    """Return whether the step tells anything new: a certain one does so only once."""
    first = memory.entries[step.source.tiles[0], step.action]
    reward = int(min(max(step.reward, -1e9), 1e9) * 1e6)
    sequel = mix(mix(int(step.target.digest), reward), int(step.ended)) & 0x7FFFFFFF
    first.sequel = sequel if not first.tries or first.sequel == sequel else MIXED
    for tiling in range(memory.mind.tilings):
        memory.entries[step.source.tiles[tiling], step.action].tries += 1
    return memory.mind.tilings > 1 or first.tries == 1 or first.sequel == MIXED


@kernel
def copy_place(source: Place, target: Place) -> None:
    target.digest, target.legal = source.digest, source.legal
    for tiling in range(len(source.tiles)):
        target.tiles[tiling] = source.tiles[tiling]


@kernel
def remember(memory: Memory) -> None:
    """Take in the step that was just simulated."""
    mind, step = memory.mind, memory.mind.step
    if _count(memory, step):
        at = mind.written % len(memory.steps)
        stored: Step = memory.steps[at]
        stored.reward, stored.action, stored.ended = step.reward, step.action, step.ended
        copy_place(step.source, stored.source)
        copy_place(step.target, stored.target)
        for index in range(mind.width):
            memory.readings[at, 0, index] = mind.readings[AT_SOURCE][index]
            memory.readings[at, 1, index] = mind.readings[AT_TARGET][index]
        mind.written += 1
        mind.oldest = max(mind.oldest, mind.written - len(memory.steps))
    learn(memory, step)


@kernel
def learn_latest(memory: Memory, count: int) -> None:
    """Backwards, which carries what a trip has found to its start."""
    mind = memory.mind
    for number in range(mind.written - 1, max(mind.oldest, mind.written - count) - 1, -1):
        learn(memory, memory.steps[number % len(memory.steps)])


@kernel
def replay(memory: Memory, count: int) -> None:
    """Go on backwards through all stored steps, round and round."""
    mind = memory.mind
    for _ in range(count if mind.written else 0):
        mind.replayed = mind.replayed - 1 if mind.replayed > mind.oldest else mind.written - 1
        learn(memory, memory.steps[mind.replayed % len(memory.steps)])


@kernel
def start_over(memory: Memory) -> None:
    """Cut the tiles anew, and learn again from as many of the latest steps as they hold."""
    mind = memory.mind
    cut_anew(memory)
    mind.oldest = max(mind.oldest, mind.written - len(memory.keys) // (4 * mind.tilings))
    for number in range(mind.oldest, mind.written):
        at = number % len(memory.steps)
        step: Step = memory.steps[at]
        locate(memory, memory.readings[at, 0], step.source)
        locate(memory, memory.readings[at, 1], step.target)
        _count(memory, step)
    locate(memory, mind.readings[AT_ROOT], mind.root)
    locate(memory, mind.readings[AT_SOURCE], mind.step.source)
    for _ in range(_SWEEPS):
        learn_latest(memory, int(mind.written))
