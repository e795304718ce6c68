"""Steps to avoid: those that a model has predicted wrongly, and risky first actions."""

from fml_engine.contract.compiled.generator import next_bits
from fml_engine.contract.compiled.header import mix
from fml_engine.contract.compiled.jit import kernel
from fml_search.compiled.best_first.layout import ROOT, Mind
from fml_search.compiled.best_first.tables import recall, tally
from fml_search.compiled.search import Model


@kernel
def _key(mind: Mind, source: int, action: int) -> int:
    return mix(mix(mind.episode, source), action)


@kernel
def note_mistake(mind: Mind, source: int, action: int) -> None:
    """`source` is the hash of the state in which the action was played."""
    mind.failures += 1
    tally(mind.mistakes, _key(mind, source, action))


@kernel
def count_mistakes(mind: Mind, source: int, action: int) -> int:
    return recall(mind.mistakes, _key(mind, source, action)) if mind.failures else 0


@kernel
def is_shunned(model: Model, mind: Mind, action: int) -> bool:
    """Tell whether the present walker leaves an action out.

    Each wrong prediction of a step makes it four times less likely to be tried.
    """
    expansion = mind.expansion
    is_first = expansion.node == ROOT and expansion.walker == 0
    if is_first and mind.losses[action] > mind.fewest_losses:
        return True
    mistakes = count_mistakes(mind, expansion.walkers[expansion.walker].hash, action)
    return mistakes > 0 and next_bits(model.search.generator, min(2 * mistakes, 30)) != 0
