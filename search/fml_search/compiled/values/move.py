"""One move: take turns at the searches while the budget lasts, then choose.

The table is trusted once few of the steps that plans take are new to it (Good and Turing's missing
mass). Then its greedy action is played, unless the plan does clearly better in simulation. Until
then, and so in worlds whose states never recur, the plan is played.
"""

from numba import from_dtype, types

from fml_engine.contract.compiled.header import header_of
from fml_engine.contract.compiled.interface import Copy, Describe, Hash, Step
from fml_engine.contract.compiled.jit import BYTES, Bytes, entry, kernel
from fml_search.compiled.search import (
    SEARCH,
    Array,
    Model,
    action_count,
    legal_action,
    may_iterate,
    signature,
)
from fml_search.compiled.values.evolution import shift
from fml_search.compiled.values.layout import EDGE, NODE, SUCCESSOR, VALUE_STATE, Memory, ValueState
from fml_search.compiled.values.rollouts import Simulator, legal_bits
from fml_search.compiled.values.schedule import run_next_search
from fml_search.compiled.values.table import back_up, best_action, covers_plans, exceeds

_MIN_ROUNDS = 8
_BIN_WEIGHT = 8  # tries from the root itself that weigh as much as all those from its bin
_TABLE_ARRAYS = from_dtype(NODE)[::1], from_dtype(EDGE)[:, ::1], from_dtype(SUCCESSOR)[::1]


@kernel
def _plan_leads(search: ValueState) -> bool:
    """Bins blur the table. Tell whether the plan beat its policy by more than noise explains."""
    bar = search.policy_rollout.value + 2 * search.noise
    return search.table.has_bins and search.trusted and exceeds(search.plan.value, bar)


@kernel
def _choose_by_table(simulator: Simulator) -> int:
    """Return the action of highest Q. With bins, the root's is shrunk towards its bin's."""
    memory, header = simulator.memory, header_of(simulator.root)
    search, generator = memory.search, simulator.model.search.generator
    root, exact_root = int(search.root), int(search.exact_root)
    back_up(memory, root)
    back_up(memory, exact_root)
    best = best_action(memory, generator, root, legal_bits(header), True)
    for index in range(action_count(header)):
        action = legal_action(header, index)
        binned, exact = memory.edges[root, action], memory.edges[exact_root, action]
        first, weight = search.first_actions[action], exact.tries / (exact.tries + _BIN_WEIGHT)
        first.rollouts = binned.tries
        first.value = binned.value + (weight * (exact.value - binned.value) if weight else 0.0)
    return _highest(simulator, best)


@kernel
def _choose_by_plan(simulator: Simulator) -> int:
    """Return the plan's first action, or in a noisy world the best over enough rounds."""
    search, header = simulator.memory.search, header_of(simulator.root)
    best = int(search.plan.actions[0])
    search.first_actions[best].value = search.plan.value
    for index in range(action_count(header)):
        first = search.first_actions[legal_action(header, index)]
        if search.rounds >= _MIN_ROUNDS:
            first.value = first.total / first.rounds
        else:
            first.value = min(first.value, search.plan.value)
    return _highest(simulator, best)


@kernel
def _highest(simulator: Simulator, best: int) -> int:
    """Return the first action of highest value, and on a tie `best`."""
    stats, header = simulator.memory.search.first_actions, header_of(simulator.root)
    for index in range(action_count(header)):
        action = legal_action(header, index)
        if stats[action].rollouts and exceeds(stats[action].value, stats[best].value):
            best = action
    return best


@entry(signature(BYTES, BYTES, types.int32[::1], *_TABLE_ARRAYS))
def choose_action(
    step: Step,
    copy: Copy,
    hash: Hash,
    describe: Describe,
    context: Bytes,
    search_bytes: Bytes,
    root: Bytes,
    work: Bytes,
    memory_bytes: Bytes,
    slots: Array,
    nodes: Array,
    edges: Array,
    successors: Array,
) -> int:
    model = Model(step, copy, hash, describe, context, search_bytes, search_bytes.view(SEARCH)[0])
    search = memory_bytes.view(VALUE_STATE)[0]
    simulator = Simulator(model, Memory(search, slots, nodes, edges, successors), root, work)
    shift(search.plan)
    search.rounds = turn = 0
    for action in range(edges.shape[1]):
        search.first_actions[action].rollouts = 0
    while may_iterate(model.search):
        run_next_search(simulator, turn)
        turn += 1
    if covers_plans(search.table) and not _plan_leads(search):
        return _choose_by_table(simulator)
    return _choose_by_plan(simulator)
