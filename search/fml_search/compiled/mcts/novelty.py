"""Novelty-based pruning: mark the children that show nothing new to their siblings or ancestors."""

from fml_engine.contract.compiled.header import header_of
from fml_engine.contract.compiled.jit import kernel
from fml_search.compiled.mcts.atoms import (
    COUNTS,
    END,
    PLACES,
    contains,
    is_kept,
    new_set,
    read_atoms,
    set_at,
    unite,
)
from fml_search.compiled.mcts.mind import Mind, States
from fml_search.compiled.mcts.settings import choice_at, choice_count
from fml_search.compiled.mcts.tree import Node, Tree, child_for
from fml_search.compiled.mcts.vocabulary import USE, is_move, reverse_of
from fml_search.compiled.mcts.walk import sample
from fml_search.compiled.search import NONE, Model, look


@kernel
def _turn_of(action: int, previous: int) -> int:
    """The likeliest to be redundant come last."""
    if action == USE:
        return 3
    if is_move(previous) and action == reverse_of(previous):
        return 2
    return int(action == previous)


@kernel
def judge_novelty(model: Model, mind: Mind, states: States, node: int) -> None:
    """Costs a call for each child of the expanded node at which the working state is."""
    tree, sets, facts = mind.tree, mind.atom_sets, model.search.facts
    header, outcome, parent = header_of(states.work), header_of(states.spare), tree.nodes[node]
    parent.tested = True
    look(model, states.work, False)
    if facts.avatar.type < 0 or not facts.columns:
        return
    health, x, y, at = facts.health, facts.avatar.x, facts.avatar.y, new_set(sets)
    siblings, atoms = set_at(sets, at), sets.scratch
    if not is_kept(sets, parent.atoms_at):
        read_atoms(siblings, facts, header.avatar_cell)
    for turn in range(4):
        for index in range(choice_count(mind.settings, header)):
            action = choice_at(header, index)
            place = child_for(tree, node, action)
            child = tree.nodes[place]
            if child.unsafe or _turn_of(action, header.last_action) != turn:
                continue
            sample(model, mind, states, states.work, place)
            look(model, states.spare, False)
            read_atoms(atoms, facts, outcome.avatar_cell)
            child.important = outcome.done or outcome.score > header.score or facts.health > health
            slow = 0 < abs(facts.avatar.x - x) + abs(facts.avatar.y - y) <= 0.5
            if contains(siblings, atoms, 0, END):
                child.novel = is_move(action) and (slow or header.action_count <= 3)
            else:
                child.novel = slow or _is_new_to_ancestors(mind, node, child)
            child.novel |= child.important
            child.atoms_at = at
            unite(siblings, atoms)
    _spread(tree, node)


@kernel
def _is_new_to_ancestors(mind: Mind, node: int, child: Node) -> bool:
    sets, atoms = mind.atom_sets, mind.atom_sets.scratch
    new_count, familiar_avatar = True, False
    while node != NONE:
        ancestor = mind.tree.nodes[node]
        if ancestor.important or not is_kept(sets, ancestor.atoms_at):
            break
        known = set_at(sets, ancestor.atoms_at)
        same_avatar = contains(known, atoms, 0, COUNTS)
        same_counts = contains(known, atoms, COUNTS, PLACES)
        if same_avatar and same_counts and contains(known, atoms, PLACES, END):
            return False
        new_count, familiar_avatar = new_count and not same_counts, familiar_avatar or same_avatar
        node = ancestor.parent
    child.important |= new_count and familiar_avatar
    return True


@kernel
def _spread(tree: Tree, node: int) -> None:
    """A node that is not important, and has no novel child, is not novel."""
    while node != NONE and tree.nodes[node].tested and not tree.nodes[node].important:
        child = tree.nodes[node].first_child
        while child != NONE:
            if tree.nodes[child].novel and not tree.nodes[child].unsafe:
                return
            child = tree.nodes[child].next_sibling
        tree.nodes[node].novel = False
        node = tree.nodes[node].parent


@kernel
def erase_novelty(tree: Tree) -> None:
    """Of the root and its children."""
    node = tree.root
    while node != NONE:
        it = tree.nodes[node]
        it.novel, it.important, it.atoms_at = True, False, NONE
        node = it.first_child if node == tree.root else it.next_sibling
    tree.nodes[tree.root].tested = False
