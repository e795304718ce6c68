"""Simulate one sequence of actions from the root, enter it in the table, and value it.

The return of a rollout that has not ended is its discounted rewards plus the discounted value of
its last state. That is the table's V if the table is trusted. Otherwise the rewards are taken to go
on at the rollout's mean, and if that is not negative, at no less than the recent mean of all.

Rewards that are often positive and often negative mostly measure progress, which does not go on.
There all rollouts get the same rate: the mean reward of the episode so far, or 0 if that is more.
"""

import math
from typing import NamedTuple

from fml_engine.contract.compiled.generator import next_float
from fml_engine.contract.compiled.header import Header, header_of, mix
from fml_engine.contract.compiled.jit import Bytes, kernel
from fml_search.compiled.search import (
    WIN_VALUE,
    Model,
    action_count,
    advance,
    legal_action,
    may_iterate,
    random_action,
    read_facts,
)
from fml_search.compiled.values import table
from fml_search.compiled.values.layout import END, TABLE, Memory, Plan
from fml_search.compiled.values.linear import linear_action
from fml_search.compiled.values.sensors import binned_key, fit_bins, read_root, update_statistics

_MIN_PLANS = 12  # that a move's calls must pay for, where rewards guide evolution
_SWEEP_PER_CALL = 32  # successors read
_REWARD_RATE_STEPS = 4096  # over which it is averaged
_OFTEN = 0.1  # a share of the steps


class Simulator(NamedTuple):
    model: Model
    memory: Memory
    root: Bytes
    work: Bytes


class Policy(NamedTuple):
    """Play a plan's actions, then follow a policy, then explore. Times are in ticks."""

    planned_until: int
    greedy_until: int
    length: int
    follows: int  # `TABLE`, `INCUMBENT` or `CHALLENGER`
    hold: int  # the mean time for which exploration keeps to an action; 0 if none is meant


@kernel
def legal_bits(header: Header) -> int:
    """Return the legal actions as a bit mask."""
    bits = 0
    for index in range(action_count(header)):
        bits |= 1 << legal_action(header, index)
    return bits


@kernel
def _node_of(simulator: Simulator, state: Bytes, value: float) -> int:
    model, memory = simulator.model, simulator.memory
    has_bins = memory.search.table.has_bins
    key = binned_key(memory.search) if has_bins else model.hash(model.context, state)
    header = header_of(state)
    return table.find_node(memory, key, 0 if header.done else legal_bits(header), value)


@kernel
def locate_root(simulator: Simulator) -> None:
    """Find the root's nodes. The table starts afresh when it is full or its bins change.

    They do not change late in a move, when there would be no calls left to fill it again.
    """
    model, memory, root = simulator.model, simulator.memory, simulator.root
    search = memory.search
    if search.steps >= search.next_binning and 2 * model.search.calls <= search.calls:
        search.next_binning = 2 * search.steps
        if fit_bins(search):
            table.clear(memory)
    if table.is_full(memory):
        table.clear(memory)
    read_facts(model, root, True)
    read_root(search, model.search.facts.values)
    search.root = search.exact_root = _node_of(
        simulator, root, search.reward_rate / (1 - search.discount)
    )
    if search.table.has_bins:
        key, value = mix(2, model.hash(model.context, root)), memory.nodes[search.root].value
        search.exact_root = table.find_node(memory, key, legal_bits(header_of(root)), value)


@kernel
def _next_action(simulator: Simulator, plan: Plan, policy: Policy, node: int, tick: int) -> int:
    memory, header = simulator.memory, header_of(simulator.work)
    generator, allowed = simulator.model.search.generator, legal_bits(header)
    if tick < policy.planned_until and allowed >> plan.actions[tick] & 1:
        return int(plan.actions[tick])
    if tick < policy.greedy_until and policy.follows != TABLE:
        return linear_action(memory.search, policy.follows, allowed)
    if tick < max(policy.planned_until, policy.greedy_until):
        return table.best_action(memory, generator, node, allowed, True)
    last, has_bins = int(header.last_action), memory.search.table.has_bins
    may_hold = tick > 0 and allowed >> last & 1 and (has_bins or not memory.edges[node, last].tries)
    if may_hold and next_float(generator) * policy.hold >= 1:
        return last
    if has_bins and policy.hold > 1:
        return random_action(simulator.model.search, header)
    return table.best_action(memory, generator, node, allowed, False)


@kernel
def _simulate(simulator: Simulator, node: int, action: int) -> tuple[float, float, int]:
    """Play and record one step. Return its reward, its novelty and the node that it led to."""
    model, memory, work = simulator.model, simulator.memory, simulator.work
    search, header = memory.search, header_of(work)
    score = header.score
    advance(model, work, action)
    read_facts(model, work, True)
    search.steps += 1
    reward, novelty = header.score - score, update_statistics(search, model.search.facts.values)
    if header.done and not header.truncated:
        reward, target = reward + WIN_VALUE * header.outcome, END
    else:
        steps = min(search.steps, _REWARD_RATE_STEPS)
        search.reward_rate += (reward - search.reward_rate) / steps
        if header.evidence > 0:  # or else the reward holds a penalty for leaving the data
            search.gaining += ((reward > 0) - search.gaining) / steps
            search.losing += ((reward < 0) - search.losing) / steps
        if search.steps == 1:
            memory.nodes[node].value = reward / (1 - search.discount)
        target = _node_of(simulator, work, memory.nodes[node].value)
    table.record(memory, node, action, reward, target)
    return reward, novelty, target


@kernel
def _value_after(simulator: Simulator, node: int, mean_reward: float) -> float:
    """Estimate the return after a rollout's last state, as the module's docstring says."""
    memory, root = simulator.memory, header_of(simulator.root)
    search = memory.search
    if node == END:
        return 0.0
    if search.trusted:
        return float(memory.nodes[node].value)
    rate = max(mean_reward, search.reward_rate) if mean_reward >= 0 else mean_reward
    if min(search.gaining, search.losing) > _OFTEN:
        rate = max(0.0, root.score / max(1, root.tick))
    return rate / (1 - search.discount)


@kernel
def roll_out(simulator: Simulator, plan: Plan, policy: Policy, seed: int) -> bool:
    """Write into `plan` the best prefix of what was played that reaches the horizon or an ending.

    Return False if there is none, since the budget ended first.
    """
    model, memory = simulator.model, simulator.memory
    search, header = memory.search, header_of(simulator.work)
    locate_root(simulator)
    model.copy(model.context, simulator.root, simulator.work, seed)
    node, tick, total, weight, novelty, valued = int(search.root), 0, 0.0, 1.0, 0.0, False
    is_sparse, last_reward = True, 0.0  # no reward within the horizon differs from the one before
    while tick < policy.length and not header.done and may_iterate(model.search):
        search.path[tick] = node
        plan.actions[tick] = action = _next_action(simulator, plan, policy, node, tick)
        if not policy.hold:
            table.update_missing_mass(search.table, memory.edges[node, action].tries == 0)
        reward, step_novelty, node = _simulate(simulator, node, action)
        if tick == 0 and search.exact_root != search.root:
            table.record(memory, int(search.exact_root), action, reward, node)
        tick, total, weight = tick + 1, total + weight * reward, weight * search.discount
        novelty += step_novelty
        is_sparse &= tick == 1 or tick > search.horizon or reward == last_reward
        last_reward = reward
        if tick < search.horizon and not header.done:
            continue
        mean_reward = total * (1 - search.discount) / (1 - weight)
        value = total + weight * _value_after(simulator, node, mean_reward)
        may_extend = not search.trusted and (is_sparse or tick * _MIN_PLANS <= search.calls)
        if not valued or (table.exceeds(value, plan.value) and (node == END or may_extend)):
            plan.length, plan.ended, plan.value, valued = tick, node == END, value, True
    for earlier in range(tick - 1, -1, -1):
        table.back_up(memory, int(search.path[earlier]))
    table.sweep(memory, _SWEEP_PER_CALL * tick)
    if valued:
        plan.survived, plan.novelty = tick, novelty / tick
        first = search.first_actions[plan.actions[0]]
        first.value = max(first.value if first.rollouts else -math.inf, plan.value)
        first.rollouts += 1
    return valued
