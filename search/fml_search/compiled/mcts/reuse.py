"""Keeping the subtree of the action that was played, with its statistics decayed."""

from fml_engine.contract.compiled.header import Header, header_of, mix
from fml_engine.contract.compiled.jit import kernel
from fml_search.compiled.mcts.mind import Mind, States
from fml_search.compiled.mcts.novelty import erase_novelty
from fml_search.compiled.mcts.settings import choice_at, choice_count
from fml_search.compiled.mcts.store import empty, holds, load
from fml_search.compiled.mcts.tree import Tree, child_for, discard, plant
from fml_search.compiled.search import NONE, Model


@kernel
def take_root(model: Model, mind: Mind, states: States) -> None:
    """Give the tree a root for the real state."""
    tree, header = mind.tree, header_of(states.root)
    child = NONE
    follows = mind.move > 1 and header.tick == mind.root_tick + 1
    if mind.settings.tree_reuse and follows and _actions_digest(header) == mind.root_actions:
        age_children(mind, tree.root)
        child = child_for(tree, tree.root, header.last_action)
    if child != NONE and not _offers_only_choices(mind, child, header):
        child = NONE
    if child != NONE and holds(mind.store, states.ring, tree.nodes[child].state_at):
        load(model, states.ring, tree.nodes[child].state_at, states.work)
        if model.hash(model.context, states.work) != model.hash(model.context, states.root):
            child, mind.trials, mind.deterministic = NONE, 0, False  # test the game again
    if child == NONE:
        plant(tree)
        tree.nodes[tree.root].aged_at = mind.move
    else:
        _promote(tree, child)
        age_children(mind, child)
        if not mind.deterministic:
            erase_novelty(tree)
    if child == NONE or not mind.deterministic:
        empty(mind.store, states.ring)
    mind.store.move_from = mind.store.written
    mind.root_tick, mind.root_actions = header.tick, _actions_digest(header)


@kernel
def _actions_digest(header: Header) -> int:
    digest = 1
    for index in range(header.action_count):
        digest = mix(digest, header.actions[index])
    return digest


@kernel
def _offers_only_choices(mind: Mind, node: int, header: Header) -> bool:
    """By chance, a simulation may have had actions there that the real state lacks."""
    strays, child = 0, mind.tree.nodes[node].first_child
    while child != NONE:
        strays, child = strays + 1, mind.tree.nodes[child].next_sibling
    for index in range(choice_count(mind.settings, header)):
        strays -= child_for(mind.tree, node, choice_at(header, index)) != NONE
    return strays == 0


@kernel
def _promote(tree: Tree, child: int) -> None:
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
def age_children(mind: Mind, node: int) -> None:
    """Decay is applied when a search first passes a node in a move, not to the whole tree."""
    parent = mind.tree.nodes[node]
    moves, parent.aged_at = mind.move - parent.aged_at, mind.move
    if not moves or mind.deterministic:
        return
    factor, place = mind.settings.tree_reuse_gamma**moves, parent.first_child
    while place != NONE:
        child = mind.tree.nodes[place]
        child.total, child.visits, child.can_lose = (
            factor * child.total,
            factor * child.visits,
            False,
        )
        place = child.next_sibling
