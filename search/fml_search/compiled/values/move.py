"""One move: share the calls between evolving a plan and exploring for the table, then choose.

The table is trusted once few of the steps that plans take are new to it (the Good-Turing estimate
of the missing mass). Then its greedy action is played, unless the plan does clearly better in
simulation. Until then, and so in worlds whose states never recur, the plan is played.
"""

import math

from numba import from_dtype, types

from fml_engine.contract.compiled.generator import next_bits, next_int
from fml_engine.contract.compiled.header import header_of
from fml_engine.contract.compiled.interface import Copy, Describe, Hash, Step
from fml_engine.contract.compiled.jit import BYTES, Bytes, entry, kernel
from fml_search.compiled.search import (
    SEARCH,
    Model,
    action_count,
    legal,
    may_iterate,
    signature,
)
from fml_search.compiled.values.evolution import (
    beats,
    challenge,
    copy_plan,
    evaluate,
    length_to_play,
    mutate,
    shift,
)
from fml_search.compiled.values.layout import (
    EDGE,
    MAX_LENGTH,
    NODE,
    SUCCESSOR,
    VALUE_SEARCH,
    Array,
    Memory,
)
from fml_search.compiled.values.rollouts import Policy, Simulator, legal_bits, locate_root, roll_out
from fml_search.compiled.values.table import back_up, best_action, exceeds

_MOST_MISSING_MASS = 0.03
_COMPARISONS = 8  # over which the plan's lead is averaged
_LEAST_SHARE, _MOST_SHARE = 0.15, 0.85  # of the calls, for evolution
_SHORT_EXPLORATION = 32  # ticks
_HOLDS = 6  # lengths, each twice the last
_TURNS_PER_COMPARISON = 32
_TURNS_BEFORE_ROUNDS, _TURNS_PER_ROUND, _LEAST_ROUNDS = 64, 4, 8
_BIN_WEIGHT = 8  # tries from the root itself that weigh as much as all those from its bin


@kernel
def _compare(simulator: Simulator) -> None:
    """Decide whether to trust the table, and simulate the plan and the greedy policy alike."""
    search = simulator.memory.search
    plan, trial, table = search.plan, search.trial, search.table
    search.trusted = table.missing_mass < _MOST_MISSING_MASS or table.nodes > table.untried == 0
    search.seed = next_bits(simulator.model.search.generator, 32)
    if not evaluate(simulator, plan, search.seed):
        return
    length = length_to_play(search, plan)
    if not roll_out(simulator, trial, Policy(0, length, length, search.horizon, 0), search.seed):
        return
    gap = plan.value - trial.value - search.lead
    search.lead += gap / _COMPARISONS
    search.lead_variance += (gap * gap - search.lead_variance) / _COMPARISONS
    search.wins += (beats(search, plan, trial) - search.wins) / _COMPARISONS
    challenge(simulator)


@kernel
def _explore(simulator: Simulator) -> None:
    """Follow the plan or the greedy policy for a while, then head for untried actions.

    Most rollouts are short and a few are very long. Actions are held for a while, which builds up
    speed (Dabney et al., 2021).
    """
    search, generator = simulator.memory.search, simulator.model.search.generator
    search.explorations += 1
    length = min(_SHORT_EXPLORATION * (search.explorations & -search.explorations), MAX_LENGTH)
    planned, greedy = 0, next_int(generator, 1 + next_int(generator, length))
    if not search.trusted and next_int(generator, 2):
        planned, greedy = next_int(generator, search.plan.length + 1), 0
    copy_plan(search.plan, search.trial)
    hold = 1 << next_int(generator, _HOLDS)
    policy = Policy(planned, greedy, min(planned + length, MAX_LENGTH), search.horizon, hold)
    seed = next_bits(generator, 32)
    if roll_out(simulator, search.trial, policy, seed) and not search.trusted:
        is_promising = exceeds(search.trial.value, search.plan.value)
        if is_promising and (not search.noise or evaluate(simulator, search.trial, search.seed)):
            challenge(simulator)


@kernel
def _try_each_first_action(simulator: Simulator) -> None:
    """One round, under one seed: for one step if the table is trusted, else before the plan."""
    search, header = simulator.memory.search, header_of(simulator.root)
    seed, trial = next_bits(simulator.model.search.generator, 32), search.trial
    for index in range(action_count(header)):
        copy_plan(search.plan, trial)
        trial.actions[0] = action = legal(header, index)
        if search.trusted:
            roll_out(simulator, trial, Policy(1, 0, 1, 2, 1), seed)
            continue
        first = search.firsts[action]
        if not search.rounds:
            first.total, first.rounds = 0.0, 0
        if evaluate(simulator, trial, seed):
            first.total, first.rounds = first.total + trial.value, first.rounds + 1
    search.rounds += not search.trusted


@kernel
def _take_turn(simulator: Simulator, turn: int) -> None:
    search, budget = simulator.memory.search, simulator.model.search
    if turn % _TURNS_PER_COMPARISON == 0:
        _compare(simulator)
        return
    if (search.trusted and search.table.has_bins) or (search.noise and turn > _TURNS_BEFORE_ROUNDS and turn % _TURNS_PER_ROUND == 0):
        _try_each_first_action(simulator)
    share, calls = _LEAST_SHARE + (_MOST_SHARE - _LEAST_SHARE) * search.wins, budget.calls
    if search.evolution_credit > 0:
        mutate(simulator)
        search.evolution_credit -= (1 - share) * (budget.calls - calls)
    else:
        _explore(simulator)
        search.evolution_credit += share * (budget.calls - calls)


@kernel
def _choose_by_table(simulator: Simulator) -> int:
    memory, header = simulator.memory, header_of(simulator.root)
    search, generator = memory.search, simulator.model.search.generator
    locate_root(simulator)
    root, exact_root = int(search.root), int(search.exact_root)
    back_up(memory, root)
    back_up(memory, exact_root)
    best = best_action(memory, generator, root, legal_bits(header), True)
    for index in range(action_count(header)):
        action = legal(header, index)
        binned, exact = memory.edges[root, action], memory.edges[exact_root, action]
        first, weight = search.firsts[action], exact.tries / (exact.tries + _BIN_WEIGHT)
        first.rollouts = binned.tries
        first.value = binned.value + (weight * (exact.value - binned.value) if weight else 0.0)
    return _highest(simulator, best)


@kernel
def _choose_by_plan(simulator: Simulator) -> int:
    """Where chance matters and there were rounds enough, their means decide."""
    search, header = simulator.memory.search, header_of(simulator.root)
    best = int(search.plan.actions[0])
    search.firsts[best].value = search.plan.value
    for index in range(action_count(header)):
        first = search.firsts[legal(header, index)]
        if search.rounds >= _LEAST_ROUNDS:
            first.value = first.total / first.rounds
        else:
            first.value = min(first.value, search.plan.value)
    return _highest(simulator, best)


@kernel
def _highest(simulator: Simulator, best: int) -> int:
    """Return the first action of highest value, and on a tie `best`."""
    firsts, header = simulator.memory.search.firsts, header_of(simulator.root)
    for index in range(action_count(header)):
        action = legal(header, index)
        if firsts[action].rollouts and exceeds(firsts[action].value, firsts[best].value):
            best = action
    return best


@entry(
    signature(
        BYTES,
        BYTES,
        types.int32[::1],
        from_dtype(NODE)[::1],
        from_dtype(EDGE)[:, ::1],
        from_dtype(SUCCESSOR)[::1],
    )
)
def choose_action(
    step: Step,
    copy: Copy,
    hash: Hash,
    describe: Describe,
    context: Bytes,
    budget: Bytes,
    root: Bytes,
    work: Bytes,
    kept: Bytes,
    index: Array,
    nodes: Array,
    edges: Array,
    successors: Array,
) -> int:
    model = Model(step, copy, hash, describe, context, budget, budget.view(SEARCH)[0])
    search = kept.view(VALUE_SEARCH)[0]
    simulator = Simulator(model, Memory(search, index, nodes, edges, successors), root, work)
    shift(search.plan)
    search.rounds = turn = 0
    for action in range(edges.shape[1]):
        search.firsts[action].rollouts = 0
    while may_iterate(model.search):
        _take_turn(simulator, turn)
        turn += 1
    leads = search.lead > math.sqrt(search.lead_variance)
    action = _choose_by_plan(simulator) if leads or not search.trusted else _choose_by_table(simulator)
    search.plan.actions[0] = action
    return action
