"""Steps to avoid: those that a model has predicted wrongly, and risky first actions."""

from fml_engine.contract.compiled.generator import next_bits
from fml_engine.contract.compiled.header import mix
from fml_engine.contract.compiled.jit import kernel
from fml_search.compiled.best_first.hash_tables import increment, lookup
from fml_search.compiled.best_first.layout import ROOT, SearchMemory
from fml_search.compiled.search import Model


@kernel
def _key(memory: SearchMemory, source: int, action: int) -> int:
    return mix(mix(memory.episode, source), action)


@kernel
def record_misprediction(memory: SearchMemory, source: int, action: int) -> None:
    """Count a wrong prediction. `source` is the hash of the state before the action."""
    memory.mispredictions += 1
    increment(memory.mispredicted, _key(memory, source, action))


@kernel
def times_mispredicted(memory: SearchMemory, source: int, action: int) -> int:
    return lookup(memory.mispredicted, _key(memory, source, action)) if memory.mispredictions else 0


@kernel
def is_avoided(model: Model, memory: SearchMemory, action: int) -> bool:
    """Tell whether to skip an action at the current waypoint.

    At the root, those that lost more often than others are skipped. Each wrong prediction of a step
    makes it four times less likely to be tried.
    """
    expansion = memory.expansion
    is_first = expansion.node == ROOT and expansion.waypoint == 0
    if is_first and memory.losses[action] > memory.fewest_losses:
        return True
    mispredicted = times_mispredicted(memory, expansion.waypoints[expansion.waypoint].hash, action)
    return mispredicted > 0 and next_bits(model.search.generator, min(2 * mispredicted, 30)) != 0
