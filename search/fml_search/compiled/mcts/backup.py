"""The loss-aware back-up of the MaastCTS2 agent: a loss counts only where no escape is known.

Going up the path, the loss's penalty is dropped at the first node that still has an action not
known to lose. With goal seeking such a loss still costs `loss_cost`, and each node gets the return
G = reward + discount * G'.
"""

from fml_engine.contract.compiled.jit import kernel
from fml_search.compiled.mcts.history import update_history
from fml_search.compiled.mcts.memory import SearchMemory
from fml_search.compiled.mcts.playouts import ngram_limit
from fml_search.compiled.mcts.settings import MAST, PROGRESSIVE_HISTORY
from fml_search.compiled.mcts.tree import Tree, node_at, record
from fml_search.compiled.search import NONE, Search, update_bounds


@kernel
def back_up(search: Search, memory: SearchMemory, value: float, penalty: float) -> None:
    """Add a value to the path's nodes and the history. It includes `penalty` for a loss."""
    settings, tree, path = memory.settings, memory.tree, memory.path
    update_bounds(search, value)
    value += penalty
    uses_history = settings.playout <= MAST or settings.selection == PROGRESSIVE_HISTORY
    for depth in range(path.length, -1, -1):
        node = node_at(tree, path, depth)
        if penalty and depth < path.length and settings.forgive_losses and _has_escape(tree, node):
            value, penalty = value - settings.loss_cost * settings.goal_seeking, 0.0
        if depth and settings.goal_seeking:
            value = path.edges[depth - 1].reward + settings.discount * value
        if node != NONE:
            record(tree.nodes[node], value - penalty, 1.0)
            tree.nodes[node].can_lose |= penalty > 0 and settings.forgive_losses
        if depth and uses_history:
            update_history(memory.history, path, depth - 1, value - penalty, ngram_limit(settings))


@kernel
def _has_escape(tree: Tree, node: int) -> bool:
    """Does the node have a choice that is not known to lose?"""
    if node == NONE:
        return True
    closed, child = 0, tree.nodes[node].first_child
    while child != NONE:
        closed += tree.nodes[child].can_lose or tree.nodes[child].unsafe
        child = tree.nodes[child].next_sibling
    return not tree.nodes[node].can_lose and closed < tree.nodes[node].width
