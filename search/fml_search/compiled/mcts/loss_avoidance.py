"""Loss avoidance (Soemers et al., 2016): back up the best sibling of a losing last action.

Random playouts die often, which makes safe states look bad. So after a loss the simulation is
replayed to its last decision, and each other action is tried there. The best of them gets
the full back-up, and each of the rest 1/n of a visit, where n is the number of choices. If the best
loses too, the path's nodes are marked `trapped`. The option `explore_losses` turns this on.

`penalty` is what a loss has taken off `value`; `backup` may forgive it.
"""

from fml_engine.contract.compiled.generator import next_int
from fml_engine.contract.compiled.header import header_of
from fml_engine.contract.compiled.jit import kernel
from fml_search.compiled.mcts import simulation
from fml_search.compiled.mcts.backup import back_up
from fml_search.compiled.mcts.goal_seeking import step_reward
from fml_search.compiled.mcts.memory import SearchMemory, States
from fml_search.compiled.mcts.settings import choice_at, choice_count
from fml_search.compiled.mcts.simulation import full_value, game_value, loss_penalty
from fml_search.compiled.mcts.tree import child_count, find_or_add_child, node_at, record
from fml_search.compiled.search import (
    NONE,
    Model,
    advance,
    calls_left,
    fork,
    read_facts,
    update_bounds,
)


@kernel
def may_avoid(model: Model, memory: SearchMemory) -> bool:
    """Is there an untried last action, and budget to try it?"""
    tree, path = memory.tree, memory.path
    if path.edges[path.length - 1].node == NONE:
        return False
    parent = node_at(tree, path, path.length - 1)
    width = tree.nodes[parent].width
    return child_count(tree, parent) < width and calls_left(model.search) >= path.length + width


@kernel
def avoid_loss(model: Model, memory: SearchMemory, states: States) -> None:
    """Replay the lost simulation, try the other last actions, and back up the best."""
    path, header = memory.path, header_of(states.work)
    length, raw, penalty = path.length, game_value(memory, header), loss_penalty(header)
    value = raw - simulation.first_step_penalty(memory)
    update_bounds(model.search, value)
    simulation.restart(model, memory, states)
    while path.length < length - 1 and not header.done:
        edge = path.edges[path.length]
        simulation.step_edge(model, memory, states, edge.node, edge.action, True)
    path.length = length
    if not header.done:
        value, penalty = _try_siblings(model, memory, states, raw, value, penalty)
    back_up(model.search, memory, value, penalty)
    for depth in range(length + 1 if penalty else 0):
        memory.tree.nodes[node_at(memory.tree, path, depth)].trapped = True


@kernel
def _try_siblings(
    model: Model, memory: SearchMemory, states: States, raw: float, value: float, penalty: float
) -> tuple[float, float]:
    """End the path with the best sibling, and return its value and its loss penalty.

    `raw` is the loser's `game_value`, by which siblings are compared.
    """
    search, tree, last = model.search, memory.tree, memory.path.edges[memory.path.length - 1]
    parent, loser = node_at(tree, memory.path, memory.path.length - 1), last.action
    header, after = header_of(states.work), header_of(states.spare)
    count = choice_count(memory.settings, header)
    first = next_int(search.generator, count)
    tree.nodes[last.node].can_lose = memory.settings.forgive_losses
    for index in range(first, first + count):
        action = choice_at(header, index % count)
        if action == loser or not calls_left(search):
            continue
        other = find_or_add_child(tree, parent, action)
        if other == NONE:
            break
        fork(model, states.work, states.spare)
        advance(model, states.spare, action)
        other_raw, reward = game_value(memory, after), 0.0
        if memory.settings.goal_seeking:
            simulation.ensure_snapshot(model, memory, states.work)
            read_facts(model, states.spare, True)
            reward = step_reward(
                memory.settings, memory.goals, memory.board, memory.before, search.facts, after
            )
        update_bounds(search, other_raw)
        tree.nodes[other].can_lose |= memory.settings.forgive_losses and loss_penalty(after) > 0
        if other_raw + reward > raw + last.reward:
            reward, last.reward = last.reward, reward
            other, last.node, last.action = last.node, other, action
            other_raw, raw = raw, other_raw
            value, penalty = full_value(model, memory, states.spare), loss_penalty(after)
        record(tree.nodes[other], other_raw + reward, 1 / count)
    return value, penalty
