"""One move: check the last prediction, search on, then follow the plan, wait or extend the plan."""

from numba import from_dtype, types

from fml_engine.contract.compiled.generator import next_int
from fml_engine.contract.compiled.header import Header, header_of, mix
from fml_engine.contract.compiled.interface import Copy, Describe, Hash, Step
from fml_engine.contract.compiled.jit import BYTES, Bytes, entry, kernel
from fml_search.compiled.best_first import expansion, phases, root_setup
from fml_search.compiled.best_first.layout import AT_ROOT, MEMORY, NODE, QUEUES, Graph, SearchMemory
from fml_search.compiled.best_first.mispredictions import record_misprediction
from fml_search.compiled.best_first.nodes import add_node, is_full, ticks_left
from fml_search.compiled.best_first.plans import draft_path_to, empty_graph, move_root
from fml_search.compiled.best_first.queues import pop
from fml_search.compiled.best_first.steps import action_of, step_of
from fml_search.compiled.search import (
    NIL,
    NONE,
    SEARCH,
    Array,
    Model,
    Search,
    has_time,
    may_iterate,
    signature,
)

_LEARNED_PATIENCE = 100  # in ticks; a learned model may know neither the win nor the time limit
_SAFE_TICKS = 700  # if it knows the win; few GVGAI games end sooner than 1,000
_MIN_GAIN = 1e-3
_MAX_COMMITMENT = 30  # ticks that the agent commits to while the world moves
_GRAPH_ARRAYS = from_dtype(NODE)[::1], types.int32[::1], types.int64[:, ::1], types.int64[::1]


@kernel
def _check_prediction(memory: SearchMemory, header: Header, digest: int) -> None:
    """Keep the plan and the graph only if the state is the one that they predicted."""
    last, plan = memory.last, memory.plan
    action = action_of(last.step)
    win_is_overdue = memory.phase == phases.WON and plan.at >= plan.end
    if header.tick != last.tick or header.last_action != action:
        memory.episode = mix(memory.episode, 1)
        memory.stochastic_until = memory.board.scenery = memory.idle.first_bytes = 0
        plan.at = plan.draft_end = 0
        memory.short_of_time = memory.turns_freely = memory.on_model = False
    elif last.predicted and last.step != step_of(action, digest):
        record_misprediction(memory, last.source, action)
        if action == NIL:
            memory.stochastic_until = header.tick + root_setup.STOCHASTIC_TICKS
    elif last.predicted and header.tick > memory.stochastic_until and not win_is_overdue:
        memory.start = max(memory.start, header.tick)
        return
    plan.end = plan.at
    move_root(memory)


@kernel
def _restart(graph: Graph) -> None:
    """Empty the graph, keeping the best path and what has been learned about the level."""
    draft_path_to(graph, int(graph.memory.best))
    empty_graph(graph.memory)
    graph.memory.phase = phases.PICK


@kernel
def _pick(model: Model, graph: Graph) -> None:
    """Take the next node from the queue whose turn it is, and begin to expand it."""
    memory = graph.memory
    queue = memory.expansions % QUEUES
    if memory.node_count == 0:
        number = add_node(graph, model.hash(model.context, graph.states[AT_ROOT]), NONE, 0)
    elif memory.queued[queue]:
        number = pop(graph, queue)
    elif memory.pruned:  # the win may need a hidden change, or a step taken in passing
        memory.exact = True
        _restart(graph)
        return
    else:
        memory.phase = phases.EXHAUSTED
        return
    if not graph.nodes[number].expanded and graph.nodes[number].depth < ticks_left(memory):
        memory.expansions += 1
        expansion.begin_replay(model, graph, number)


@kernel
def _may_go_on(memory: SearchMemory, search: Search) -> bool:
    """Is there budget left? Skipping nodes takes time but no calls, so check the clock first."""
    if search.calls == 0 and memory.node_count and not has_time(search):
        return False
    return may_iterate(search)


@kernel
def _search(model: Model, graph: Graph, real: Bytes) -> None:
    """Run the phases while the budget lasts. Every fourth call may go to the `IdleRun`."""
    memory, search = graph.memory, model.search
    while memory.phase < phases.WON and _may_go_on(memory, search):
        if memory.idle.running and search.calls & 3 == 3:
            root_setup.seek_time_limit(model, graph)
        elif is_full(graph):
            _restart(graph)
        elif memory.phase == phases.EXPAND:
            expansion.expand(model, graph)
        elif memory.phase == phases.PICK:
            _pick(model, graph)
        elif memory.phase == phases.REPLAY:
            expansion.replay(model, graph)
        elif memory.phase == phases.READ_NODE:
            expansion.read_node(model, graph)
        elif memory.phase == phases.WAIT:
            expansion.wait(model, graph)
        elif memory.phase == phases.TRY_DRAFT:
            expansion.try_draft(model, graph)
        elif memory.phase == phases.REACH_ROOT:
            root_setup.reach_root(model, graph, real)
        elif memory.phase == phases.SAMPLE:
            root_setup.sample_first_actions(model, graph)
        elif memory.phase == phases.SETTLE:
            root_setup.settle(model, graph)


@kernel
def _may_wait(graph: Graph) -> bool:
    """Tell whether to play NIL at a root that is at rest, so that the search can go on."""
    memory = graph.memory
    depth = int(graph.nodes[memory.best].depth) if memory.node_count else 0
    if memory.phase == phases.EXHAUSTED:
        return depth == 0 and not memory.on_model
    limit_matters = header_of(graph.states[AT_ROOT]).no_known_win or memory.start > _SAFE_TICKS
    if memory.on_model and limit_matters and memory.start - memory.root_tick >= _LEARNED_PATIENCE:
        return False
    memory.short_of_time = ticks_left(memory) <= depth + depth // 4 + memory.idle.limit // 20
    return depth == 0 or not memory.short_of_time


@kernel
def _extend_plan(model: Model, graph: Graph) -> None:
    """Extend a plan that has run out without a win, unless it is better to wait."""
    memory, plan, idle = graph.memory, graph.memory.plan, graph.memory.idle
    memory.waiting = idle.settling == 0 and _may_wait(graph)
    if memory.waiting:
        return
    if idle.settling > 0 and not memory.short_of_time:
        for i in range(idle.settling):
            plan.steps[i] = idle.steps[i]
        plan.at, plan.end, plan.draft_end = 0, idle.settling, idle.settling
    elif memory.node_count:
        target = int(memory.best) or next_int(model.search.generator, memory.node_count)
        draft_path_to(graph, target)
        plan.end = plan.draft_end
        if idle.settling != 0 or memory.short_of_time:
            plan.end = min((plan.draft_end + 1) // 2, _MAX_COMMITMENT, 1 + memory.start // 2)
    move_root(memory)


@entry(signature(BYTES, *_GRAPH_ARRAYS, BYTES, types.uint8[:, ::1]))
def choose_action(
    step: Step,
    copy: Copy,
    hash: Hash,
    describe: Describe,
    context: Bytes,
    search_bytes: Bytes,
    real: Bytes,
    memory_bytes: Bytes,
    nodes: Array,
    steps: Array,
    queues: Array,
    counts: Array,
    ring: Bytes,
    states: Bytes,
) -> int:
    """Return the action to play in `real`, which stays as it is."""
    model = Model(step, copy, hash, describe, context, search_bytes, search_bytes.view(SEARCH)[0])
    memory: SearchMemory = memory_bytes.view(MEMORY)[0]
    graph = Graph(memory, nodes, steps, queues, counts, ring, states)
    header, digest, plan, last = header_of(real), hash(context, real), memory.plan, memory.last
    _check_prediction(memory, header, digest)
    _search(model, graph, real)
    promising = memory.on_model and memory.best_utility > _MIN_GAIN  # as a win without evidence is
    memory.waiting, memory.exhausted = False, memory.phase == phases.EXHAUSTED and not promising
    last.node_count, last.from_root = memory.node_count, plan.at == plan.end
    if last.from_root:
        _extend_plan(model, graph)
    last.tick, last.source = header.tick + 1, digest
    last.step, last.predicted = step_of(NIL, digest), memory.waiting or plan.at < plan.end
    if plan.at < plan.end:
        last.step = plan.steps[plan.at]
        plan.at += 1
    return action_of(last.step)
