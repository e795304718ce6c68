"""Before searching from a new root: reach it, and find out whether it is safe to wait there."""

from fml_engine.contract.compiled.header import LOSS, header_of
from fml_engine.contract.compiled.jit import Bytes, kernel
from fml_search.compiled.best_first import layout, phases
from fml_search.compiled.best_first.layout import AT_ROOT, IDLE, MAX_SETTLING, WORK, Graph
from fml_search.compiled.best_first.steps import action_of, step_of
from fml_search.compiled.search import NIL, NONE, Model, advance, fork

STOCHASTIC_TICKS = 4  # for which a world counts as stochastic after NIL has had two outcomes
_MAX_SAMPLES = 8
_CALLS_PER_SETUP_CALL = 10


@kernel
def reach_root(model: Model, graph: Graph, real: Bytes) -> None:
    """Simulate the plan's next step towards the root. Drop the plan if the step goes otherwise."""
    memory, plan, state = graph.memory, graph.memory.plan, graph.states[AT_ROOT]
    if plan.simulated < plan.at:
        fork(model, real, state)
        plan.simulated = plan.at
    if plan.simulated < plan.end:
        step = plan.steps[plan.simulated]
        advance(model, state, action_of(step))
        plan.simulated += 1
        digest = model.hash(model.context, state)
        if header_of(state).done or step != step_of(action_of(step), digest):
            plan.end, plan.simulated = plan.at, NONE
        return
    memory.root_tick = memory.start = header_of(state).tick
    memory.root_score, memory.idle.limit = header_of(state).score, memory.start + layout.MAX_DEPTH
    used = int(header_of(state).used)
    memory.idle.first_bytes = memory.idle.first_bytes or used
    memory.idle.max_bytes = max(4 * memory.idle.first_bytes + 2**16, used + 2**12)
    memory.idle.hash, memory.idle.quiet = model.hash(model.context, state), 0
    memory.phase, memory.progress, memory.exact, memory.fewest_losses = phases.SAMPLE, 0, False, 0
    for action in range(len(memory.losses)):
        memory.losses[action] = 0


@kernel
def sample_first_actions(model: Model, graph: Graph) -> None:
    """Sample one root action, to count its losses and to see whether NIL is stochastic."""
    memory, work, header = graph.memory, graph.states[WORK], header_of(graph.states[AT_ROOT])
    choices = int(header.action_count) + 1
    rounds = min(_MAX_SAMPLES, model.search.max_calls // (_CALLS_PER_SETUP_CALL * choices))
    if memory.progress >= rounds * choices:
        memory.fewest_losses = memory.losses[NIL]
        for i in range(header.action_count):
            memory.fewest_losses = min(memory.fewest_losses, memory.losses[header.actions[i]])
        fork(model, graph.states[AT_ROOT], graph.states[IDLE])
        never_rests = memory.cannot_wait or memory.start < memory.stochastic_until
        memory.phase, memory.progress = phases.PICK if never_rests else phases.SETTLE, 0
        return
    choice = memory.progress % choices
    action = int(header.actions[choice - 1]) if choice else NIL
    fork(model, graph.states[AT_ROOT], work)
    advance(model, work, action)
    memory.losses[action] += header_of(work).outcome == LOSS
    if choice == 0:
        step = step_of(NIL, model.hash(model.context, work))
        if memory.progress and step != memory.idle.steps[0]:
            memory.stochastic_until = memory.start + STOCHASTIC_TICKS
        memory.idle.steps[0] = step
    memory.progress += 1


@kernel
def _wait(model: Model, graph: Graph) -> None:
    idle, state = graph.memory.idle, graph.states[IDLE]
    advance(model, state, NIL)
    before, idle.hash = idle.hash, model.hash(model.context, state)
    idle.quiet = idle.quiet + 1 if idle.hash == before and not header_of(state).done else 0


@kernel
def settle(model: Model, graph: Graph) -> None:
    """See whether the world soon comes to rest if the agent waits."""
    memory, idle = graph.memory, graph.memory.idle
    _wait(model, graph)
    idle.steps[memory.progress] = step_of(NIL, idle.hash)
    memory.progress += 1
    max_ticks = model.search.max_calls // _CALLS_PER_SETUP_CALL
    out_of_calls = memory.progress >= max_ticks and not idle.quiet
    if idle.quiet == layout.QUIET_TICKS:
        idle.settling = memory.progress - layout.QUIET_TICKS
        idle.running, memory.phase = idle.settling == 0, phases.PICK
    elif out_of_calls or memory.progress == MAX_SETTLING or header_of(graph.states[IDLE]).done:
        memory.phase = phases.PICK


@kernel
def seek_time_limit(model: Model, graph: Graph) -> None:
    """Wait one more tick in a world at rest. The first change marks its time limit."""
    idle, header = graph.memory.idle, header_of(graph.states[IDLE])
    _wait(model, graph)
    if not idle.quiet or header.tick >= idle.limit:
        idle.running, idle.limit = False, header.tick
