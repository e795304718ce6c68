"""A step of a route or a plan: an action, and a check on the state that it leads to."""

from fml_engine.contract.compiled.jit import kernel
from fml_search.compiled.best_first.layout import ACTION_BITS


@kernel
def step_of(action: int, digest: int) -> int:
    """Pack an action with enough of the hash that follows it to notice a wrong prediction."""
    return (int(digest) & 0x7FFFFF) << ACTION_BITS | int(action)


@kernel
def action_of(step: int) -> int:
    return int(step) & ((1 << ACTION_BITS) - 1)
