"""The searches that share a move's calls. Each gets more of them the better it has been doing."""

import math

from fml_engine.contract.compiled.generator import next_bits, next_float, next_int
from fml_engine.contract.compiled.header import header_of
from fml_engine.contract.compiled.jit import kernel
from fml_search.compiled.search import action_count, legal_action
from fml_search.compiled.values import evolution
from fml_search.compiled.values.evolution import beats, copy_plan, evaluate
from fml_search.compiled.values.layout import CHALLENGER, INCUMBENT, MAX_LENGTH, TABLE, ValueState
from fml_search.compiled.values.linear import adopt_challenger, draw_challenger
from fml_search.compiled.values.rollouts import Policy, Simulator, roll_out
from fml_search.compiled.values.table import covers_plans, exceeds

_MAX_HORIZON = 32  # ticks
_MAX_DANGER = 0.1
_COMPARISONS = 8  # over which the plan's wins are averaged
_MIN_SHARE, _MAX_SHARE = 0.15, 0.85  # of the calls that evolution and exploration share
_LINEAR_SHARE, _CAUTIOUS_LINEAR_SHARE = 0.15, 0.9  # of the turns
_CAUTIOUS_LENGTH, _MAX_CAUTIOUS_LENGTH = 0.45, 128  # a share of the calls, and ticks
_SHORT_EXPLORATION = 32  # ticks
_HOLDS = 6  # lengths, each twice the last
_TURNS_PER_COMPARISON = 32
_TURNS_BEFORE_ROUNDS, _TURNS_PER_ROUND = 64, 4


@kernel
def _is_linear(search: ValueState) -> bool:
    """Tell whether the linear policy stands in for the table's."""
    return search.table.has_bins and not search.trusted


@kernel
def _policy_length(search: ValueState) -> int:
    """Return the ticks to follow a policy: more near danger, to show a slow drift to an ending."""
    length = evolution.length_to_play(search, search.plan)
    if search.cautious and _is_linear(search):
        return max(length, min(int(search.calls * _CAUTIOUS_LENGTH), _MAX_CAUTIOUS_LENGTH))
    return length


@kernel
def _compare(simulator: Simulator) -> None:
    """Simulate the plan and the policy under one new seed, and keep the better as the plan."""
    search = simulator.memory.search
    plan, trial = search.plan, search.trial
    search.trusted, search.cautious = covers_plans(search.table), search.danger > _MAX_DANGER
    search.horizon = min(int(math.sqrt(search.calls)), _MAX_HORIZON)
    search.seed = search.policy_seed = next_bits(simulator.model.search.generator, 32)
    if not evaluate(simulator, plan, search.seed):
        return
    length, follows = _policy_length(search), INCUMBENT if _is_linear(search) else TABLE
    if not roll_out(simulator, trial, Policy(0, length, length, follows, 0), search.seed):
        return
    copy_plan(trial, search.policy_rollout)
    search.wins += (beats(search, plan, trial) - search.wins) / _COMPARISONS
    evolution.challenge(simulator)


@kernel
def _improve_linear_policy(simulator: Simulator) -> None:
    """Simulate a perturbed policy under the incumbent's seed, and keep the better."""
    search = simulator.memory.search
    length, trial = _policy_length(search), search.trial
    draw_challenger(search, simulator.model.search.generator)
    if not roll_out(simulator, trial, Policy(0, length, length, CHALLENGER, 0), search.policy_seed):
        return
    if beats(search, trial, search.policy_rollout):
        adopt_challenger(search)
        copy_plan(trial, search.policy_rollout)
        evolution.challenge(simulator)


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
    policy = Policy(planned, greedy, min(planned + length, MAX_LENGTH), TABLE, hold)
    if roll_out(simulator, search.trial, policy, next_bits(generator, 32)) and not search.trusted:
        is_promising = exceeds(search.trial.value, search.plan.value)
        if is_promising and (not search.noise or evaluate(simulator, search.trial, search.seed)):
            evolution.challenge(simulator)


@kernel
def _try_each_first_action(simulator: Simulator) -> None:
    """One round, under one seed: for one step if the table is trusted, else before the plan."""
    search, header = simulator.memory.search, header_of(simulator.root)
    seed, trial = next_bits(simulator.model.search.generator, 32), search.trial
    for index in range(action_count(header)):
        copy_plan(search.plan, trial)
        trial.actions[0] = action = legal_action(header, index)
        if search.trusted:
            roll_out(simulator, trial, Policy(1, 0, 1, TABLE, 1), seed)
            continue
        first = search.first_actions[action]
        if not search.rounds:
            first.total, first.rounds = 0.0, 0
        if evaluate(simulator, trial, seed):
            first.total, first.rounds = first.total + trial.value, first.rounds + 1
    search.rounds += not search.trusted


@kernel
def run_next_search(simulator: Simulator, turn: int) -> None:
    """Give one turn to the search that is due. `turn` counts from 0 in each move."""
    search, budget = simulator.memory.search, simulator.model.search
    if turn % _TURNS_PER_COMPARISON == 0:
        _compare(simulator)
        return
    if search.trusted:
        is_round = search.table.has_bins
    else:
        is_round = search.noise > 0 and turn > _TURNS_BEFORE_ROUNDS and turn % _TURNS_PER_ROUND == 0
    if is_round:
        _try_each_first_action(simulator)
    linear_share = _CAUTIOUS_LINEAR_SHARE if search.cautious else _LINEAR_SHARE
    share, calls = _MIN_SHARE + (_MAX_SHARE - _MIN_SHARE) * search.wins, budget.calls
    if _is_linear(search) and next_float(budget.generator) < linear_share:
        _improve_linear_policy(simulator)
    elif search.evolution_credit > 0:
        evolution.mutate(simulator)
        search.evolution_credit -= (1 - share) * (budget.calls - calls)
    else:
        _explore(simulator)
        search.evolution_credit += share * (budget.calls - calls)
