"""Tree reuse (Soemers et al., 2016): keep the subtree of the action that was played.

Its totals and visits are multiplied by `tree_reuse_gamma` for each move, unless the game is
deterministic.
"""

from fml_engine.contract.compiled.header import Header, header_of, mix
from fml_engine.contract.compiled.jit import kernel
from fml_search.compiled.mcts.memory import SearchMemory, States
from fml_search.compiled.mcts.novelty import reset_novelty
from fml_search.compiled.mcts.settings import choice_at, choice_count
from fml_search.compiled.mcts.state_cache import clear_cache, is_cached, load_state
from fml_search.compiled.mcts.tree import Tree, child_count, child_for, discard, new_tree
from fml_search.compiled.search import NONE, Model


@kernel
def set_root(model: Model, memory: SearchMemory, states: States) -> None:
    """Make the played child the root if it fits the real state, or else start a new tree."""
    tree, header = memory.tree, header_of(states.root)
    child = NONE
    follows = memory.move > 1 and header.tick == memory.root_tick + 1
    if memory.settings.tree_reuse and follows and _actions_digest(header) == memory.root_actions:
        decay_children(memory, tree.root)
        child = child_for(tree, tree.root, header.last_action)
    if child != NONE and not _children_are_legal(memory, child, header):
        child = NONE
    if child != NONE and is_cached(memory.cache, states.ring, tree.nodes[child].state_at):
        load_state(model, states.ring, tree.nodes[child].state_at, states.work)
        if model.hash(model.context, states.work) != model.hash(model.context, states.root):
            child = NONE
            memory.passed_trials, memory.deterministic = 0, False  # test the game again
    if child == NONE:
        new_tree(tree)
        tree.nodes[tree.root].decayed_at = memory.move
    else:
        _promote(tree, child)
        decay_children(memory, child)
        if not memory.deterministic:
            reset_novelty(tree)
    if child == NONE or not memory.deterministic:
        clear_cache(memory.cache, states.ring)
    memory.cache.move_from = memory.cache.written
    memory.root_tick, memory.root_actions = header.tick, _actions_digest(header)


@kernel
def _actions_digest(header: Header) -> int:
    digest = 1
    for index in range(header.action_count):
        digest = mix(digest, header.actions[index])
    return digest


@kernel
def _children_are_legal(memory: SearchMemory, node: int, header: Header) -> bool:
    """Is each child's action legal in the real state? A simulated one may have had others."""
    illegal = child_count(memory.tree, node)
    for index in range(choice_count(memory.settings, header)):
        illegal -= child_for(memory.tree, node, choice_at(header, index)) != NONE
    return illegal == 0


@kernel
def _promote(tree: Tree, child: int) -> None:
    """Make a child of the root the new root, and discard the rest."""
    old = tree.nodes[tree.root]
    if old.first_child == child:
        old.first_child = tree.nodes[child].next_sibling
    else:
        before = tree.nodes[old.first_child]
        while before.next_sibling != child:
            before = tree.nodes[before.next_sibling]
        before.next_sibling = tree.nodes[child].next_sibling
    discard(tree, tree.root)
    tree.root, node = child, tree.nodes[child]
    node.parent, node.next_sibling, node.unsafe = NONE, NONE, False


@kernel
def decay_children(memory: SearchMemory, node: int) -> None:
    """Apply the children's pending decay. It is done on the way down, not to the whole tree."""
    parent = memory.tree.nodes[node]
    moves, parent.decayed_at = memory.move - parent.decayed_at, memory.move
    if not moves or memory.deterministic:
        return
    factor, child_index = memory.settings.tree_reuse_gamma**moves, parent.first_child
    while child_index != NONE:
        child = memory.tree.nodes[child_index]
        child.total, child.visits = factor * child.total, factor * child.visits
        child.can_lose = False
        child_index = child.next_sibling
