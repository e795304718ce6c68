"""Novelty-based pruning (Soemers et al., 2016), after iterated width (Geffner and Geffner, 2015).

A child is novel if its state has an atom that its earlier siblings lack, and at each level of its
ancestry one that the ancestor and its siblings lack. Selection avoids the children that are not.
"""

from fml_engine.contract.compiled.header import header_of
from fml_engine.contract.compiled.jit import kernel
from fml_search.compiled.mcts.atoms import (
    COUNTS,
    END,
    PLACES,
    covers,
    is_kept,
    new_set,
    read_atoms,
    set_at,
    unite,
)
from fml_search.compiled.mcts.constants import USE, is_move, reverse_of
from fml_search.compiled.mcts.memory import SearchMemory, States
from fml_search.compiled.mcts.settings import choice_at, choice_count
from fml_search.compiled.mcts.simulation import sample_child
from fml_search.compiled.mcts.tree import Node, Tree, child_for
from fml_search.compiled.search import NONE, Model, read_facts


@kernel
def _test_order(action: int, previous: int) -> int:
    """Return the round, 0 to 3, in which an action is tested. Likely redundant ones come last."""
    if action == USE:
        return 3
    if is_move(previous) and action == reverse_of(previous):
        return 2
    return int(action == previous)


@kernel
def run_novelty_tests(model: Model, memory: SearchMemory, states: States, node: int) -> None:
    """Mark the children of the working state's node as novel or not, for a call each."""
    tree, sets, facts = memory.tree, memory.atom_sets, model.search.facts
    header, after, parent = header_of(states.work), header_of(states.spare), tree.nodes[node]
    parent.tested = True
    read_facts(model, states.work, False)
    if facts.avatar.type < 0 or not facts.columns:
        return
    health, x, y, at = facts.health, facts.avatar.x, facts.avatar.y, new_set(sets)
    siblings, atoms = set_at(sets, at), sets.scratch
    if not is_kept(sets, parent.atoms_at):
        read_atoms(siblings, facts, header.avatar_cell)
    for order in range(4):
        for index in range(choice_count(memory.settings, header)):
            action = choice_at(header, index)
            child_index = child_for(tree, node, action)
            child = tree.nodes[child_index]
            if child.unsafe or _test_order(action, header.last_action) != order:
                continue
            sample_child(model, memory, states, states.work, child_index)
            read_facts(model, states.spare, False)
            read_atoms(atoms, facts, after.avatar_cell)
            child.important = after.done or after.score > header.score or facts.health > health
            slow = 0 < abs(facts.avatar.x - x) + abs(facts.avatar.y - y) <= 0.5
            if covers(siblings, atoms, 0, END):
                child.novel = is_move(action) and (slow or header.action_count <= 3)
            else:
                child.novel = slow or _is_new_to_ancestors(memory, node, child)
            child.novel |= child.important
            child.atoms_at = at
            unite(siblings, atoms)
    _propagate(tree, node)


@kernel
def _is_new_to_ancestors(memory: SearchMemory, node: int, child: Node) -> bool:
    """Test the child's atoms, which are in `scratch`, up to the first important ancestor."""
    sets, atoms = memory.atom_sets, memory.atom_sets.scratch
    new_count, familiar_avatar = True, False
    while node != NONE:
        ancestor = memory.tree.nodes[node]
        if ancestor.important or not is_kept(sets, ancestor.atoms_at):
            break
        known = set_at(sets, ancestor.atoms_at)
        same_avatar = covers(known, atoms, 0, COUNTS)
        same_counts = covers(known, atoms, COUNTS, PLACES)
        if same_avatar and same_counts and covers(known, atoms, PLACES, END):
            return False
        new_count, familiar_avatar = new_count and not same_counts, familiar_avatar or same_avatar
        node = ancestor.parent
    child.important |= new_count and familiar_avatar
    return True


@kernel
def _propagate(tree: Tree, node: int) -> None:
    """Going up, mark as not novel each node that is not important and has no novel child."""
    while node != NONE and tree.nodes[node].tested and not tree.nodes[node].important:
        child = tree.nodes[node].first_child
        while child != NONE:
            if tree.nodes[child].novel and not tree.nodes[child].unsafe:
                return
            child = tree.nodes[child].next_sibling
        tree.nodes[node].novel = False
        node = tree.nodes[node].parent


@kernel
def reset_novelty(tree: Tree) -> None:
    """Forget the novelty tests of the root and its children."""
    node = tree.root
    while node != NONE:
        record = tree.nodes[node]
        record.novel, record.important, record.atoms_at = True, False, NONE
        node = record.first_child if node == tree.root else record.next_sibling
    tree.nodes[tree.root].tested = False
