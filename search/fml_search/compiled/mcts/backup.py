"""The loss-aware back-up: a loss counts only where no way out is known."""

from fml_engine.contract.compiled.jit import kernel
from fml_search.compiled.mcts.history import remember
from fml_search.compiled.mcts.mind import Mind
from fml_search.compiled.mcts.playouts import longest_run
from fml_search.compiled.mcts.settings import MAST, PROGRESSIVE_HISTORY
from fml_search.compiled.mcts.tree import Tree, node_at, record
from fml_search.compiled.search import NONE, Search, widen

_CLOSE_CALL = 2.0  # with goal seeking, what a forgiven loss still costs


@kernel
def back_up(search: Search, mind: Mind, value: float, charge: float) -> None:
    """Credit the path with a value, of which `charge` was taken off for a loss."""
    settings, tree, path = mind.settings, mind.tree, mind.path
    widen(search, value)
    value += charge
    remembering = settings.playout <= MAST or settings.selection == PROGRESSIVE_HISTORY
    for depth in range(path.length, -1, -1):
        node = node_at(tree, path, depth)
        if charge and depth < path.length and settings.forgive_losses and _has_way_out(tree, node):
            value, charge = value - _CLOSE_CALL * settings.goal_seeking, 0.0
        if depth and settings.goal_seeking:
            value = path.edges[depth - 1].reward + settings.discount * value
        if node != NONE:
            record(tree.nodes[node], value - charge, 1.0)
            tree.nodes[node].can_lose |= charge > 0 and settings.forgive_losses
        if depth and remembering:
            remember(mind.history, path, depth - 1, value - charge, longest_run(settings))


@kernel
def _has_way_out(tree: Tree, node: int) -> bool:
    if node == NONE:
        return True
    closed, child = 0, tree.nodes[node].first_child
    while child != NONE:
        closed += tree.nodes[child].can_lose or tree.nodes[child].unsafe
        child = tree.nodes[child].next_sibling
    return not tree.nodes[node].can_lose and closed < tree.nodes[node].width
