"""After a simulation that loses, try the other last actions, and back up the best of them."""

from fml_engine.contract.compiled.generator import next_int
from fml_engine.contract.compiled.header import header_of
from fml_engine.contract.compiled.jit import kernel
from fml_search.compiled.mcts.backup import back_up
from fml_search.compiled.mcts.goals import earn
from fml_search.compiled.mcts.mind import Mind, States
from fml_search.compiled.mcts.settings import choice_at, choice_count
from fml_search.compiled.mcts.tree import node_at, reach_child, record
from fml_search.compiled.mcts.walk import (
    first_step_penalty,
    follow,
    full_value,
    loss_charge,
    note,
    plain_value,
    restart,
)
from fml_search.compiled.search import (
    NONE,
    Model,
    advance,
    branch,
    calls_left,
    look,
    widen,
)


@kernel
def may_avoid(model: Model, mind: Mind) -> bool:
    """Is there an untried last action, and budget to try it?"""
    tree, path = mind.tree, mind.path
    if path.edges[path.length - 1].node == NONE:
        return False
    parent = tree.nodes[node_at(tree, path, path.length - 1)]
    tried, child = 0, parent.first_child
    while child != NONE:
        tried, child = tried + 1, tree.nodes[child].next_sibling
    return tried < parent.width and calls_left(model.search) >= path.length + parent.width


@kernel
def avoid_loss(model: Model, mind: Mind, states: States) -> None:
    """Takes the place of the back-up, with the working state at the loss."""
    path, header = mind.path, header_of(states.work)
    length, plain, charge = path.length, plain_value(mind, header), loss_charge(header)
    value = plain - first_step_penalty(mind)
    widen(model.search, value)
    restart(model, mind, states)
    while path.length < length - 1 and not header.done:
        edge = path.edges[path.length]
        follow(model, mind, states, edge.node, edge.action, True)
    path.length = length
    if not header.done:
        value, charge = _try_siblings(model, mind, states, plain, value, charge)
    back_up(model.search, mind, value, charge)
    for depth in range(length + 1 if charge else 0):
        mind.tree.nodes[node_at(mind.tree, path, depth)].trapped = True


@kernel
def _try_siblings(
    model: Model, mind: Mind, states: States, plain: float, value: float, charge: float
) -> tuple[float, float]:
    """End the path with the best sibling, and return its value and its charge."""
    search, tree, last = model.search, mind.tree, mind.path.edges[mind.path.length - 1]
    parent, loser = node_at(tree, mind.path, mind.path.length - 1), last.action
    header, outcome = header_of(states.work), header_of(states.spare)
    count = choice_count(mind.settings, header)
    first = next_int(search.generator, count)
    tree.nodes[last.node].can_lose = mind.settings.forgive_losses
    for index in range(first, first + count):
        action = choice_at(header, index % count)
        if action == loser or not calls_left(search):
            continue
        other = reach_child(tree, parent, action)
        if other == NONE:
            break
        branch(model, states.work, states.spare)
        advance(model, states.spare, action)
        other_plain, reward = plain_value(mind, outcome), 0.0
        if mind.settings.goal_seeking:
            note(model, mind, states.work)
            look(model, states.spare, True)
            reward = earn(mind.goals, mind.board, mind.before, search.facts, outcome)
        widen(search, other_plain)
        tree.nodes[other].can_lose |= mind.settings.forgive_losses and loss_charge(outcome) > 0
        if other_plain + reward > plain + last.reward:
            reward, last.reward = last.reward, reward
            other, last.node, last.action = last.node, other, action
            other_plain, plain = plain, other_plain
            value, charge = full_value(model, mind, states.spare), loss_charge(outcome)
        record(tree.nodes[other], other_plain + reward, 1 / count)
    return value, charge
