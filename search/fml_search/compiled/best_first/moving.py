"""One move: check the last prediction, search on, then follow the plan, wait or set out."""

from numba import from_dtype, types

from fml_engine.contract.compiled.generator import next_int
from fml_engine.contract.compiled.header import Header, header_of, mix
from fml_engine.contract.compiled.interface import Copy, Describe, Hash, Step
from fml_engine.contract.compiled.jit import BYTES, Bytes, entry, kernel
from fml_search.compiled.best_first.expanding import expand, retrace, survey, wait
from fml_search.compiled.best_first.layout import (
    AT_ROOT,
    EXHAUSTED,
    EXPAND,
    MIND,
    NODE,
    PICK,
    QUEUES,
    REHEARSE,
    REPLAY,
    RETRACE,
    SAMPLE,
    SETTLE,
    SURVEY,
    WAIT,
    WON,
    Array,
    Graph,
    Mind,
    action_of,
    step_of,
)
from fml_search.compiled.best_first.mistakes import note_mistake
from fml_search.compiled.best_first.nodes import add_node, is_full, ticks_left
from fml_search.compiled.best_first.plans import empty_graph, hope_for, move_root
from fml_search.compiled.best_first.queues import pop
from fml_search.compiled.best_first.replaying import begin_replay, replay
from fml_search.compiled.best_first.scouting import (
    UNEASY_TICKS,
    rehearse,
    sample,
    scout_ahead,
    settle,
)
from fml_search.compiled.search import (
    NIL,
    NONE,
    SEARCH,
    Model,
    Search,
    has_time,
    may_iterate,
    signature,
)

_LEARNED_PATIENCE = 100  # in ticks; a learned model may know neither the win nor the time limit
_SAFE_TICKS = 700  # if it knows the win; few GVGAI games end sooner than 1,000
_LEAST_GAIN = 1e-3
_MAX_LEG = 30  # ticks that the agent commits to while the world moves


@kernel
def _catch_up(mind: Mind, header: Header, digest: int) -> None:
    """Keep the plan and the graph only if the state is the one that they predicted."""
    last, plan = mind.last, mind.plan
    action = action_of(last.step)
    if header.tick != last.tick or header.last_action != action:
        mind.episode = mix(mind.episode, 1)
        mind.uneasy_until = mind.board.scenery = mind.scout.first_bytes = plan.at = plan.hope = 0
        mind.hurried = mind.sidesteps = mind.learned = False
    elif last.predicted and last.step != step_of(action, digest):
        note_mistake(mind, last.source, action)
        if action == NIL:
            mind.uneasy_until = header.tick + UNEASY_TICKS
    elif (
        last.predicted
        and header.tick > mind.uneasy_until
        and (mind.phase != WON or plan.at < plan.end)
    ):
        mind.start = max(mind.start, header.tick)
        return
    plan.end = plan.at
    move_root(mind)


@kernel
def _begin_again(graph: Graph) -> None:
    """Empty the graph, but for the best path and what has been learned about the level."""
    hope_for(graph, int(graph.mind.best))
    empty_graph(graph.mind)
    graph.mind.phase = PICK


@kernel
def _pick(model: Model, graph: Graph) -> None:
    mind = graph.mind
    queue = mind.expansions % QUEUES
    if mind.node_count == 0:
        number = add_node(graph, model.hash(model.context, graph.states[AT_ROOT]), NONE, 0)
    elif mind.queued[queue]:
        number = pop(graph, queue)
    elif mind.pruned:  # the win may need a hidden change, or a step taken in passing
        mind.exact = True
        _begin_again(graph)
        return
    else:
        mind.phase = EXHAUSTED
        return
    if not graph.nodes[number].expanded and graph.nodes[number].depth < ticks_left(mind):
        mind.expansions += 1
        begin_replay(model, graph, number)


@kernel
def _may_go_on(mind: Mind, search: Search) -> bool:
    """Skipping queued nodes takes time but no calls, so the clock counts before the first call."""
    if search.calls == 0 and mind.node_count and not has_time(search):
        return False
    return may_iterate(search)


@kernel
def _search(model: Model, graph: Graph, real: Bytes) -> None:
    mind, search = graph.mind, model.search
    while mind.phase < WON and _may_go_on(mind, search):
        if mind.scout.running and search.calls & 3 == 3:
            scout_ahead(model, graph)
        elif is_full(graph):
            _begin_again(graph)
        elif mind.phase == EXPAND:
            expand(model, graph)
        elif mind.phase == PICK:
            _pick(model, graph)
        elif mind.phase == REPLAY:
            replay(model, graph)
        elif mind.phase == SURVEY:
            survey(model, graph)
        elif mind.phase == WAIT:
            wait(model, graph)
        elif mind.phase == RETRACE:
            retrace(model, graph)
        elif mind.phase == REHEARSE:
            rehearse(model, graph, real)
        elif mind.phase == SAMPLE:
            sample(model, graph)
        elif mind.phase == SETTLE:
            settle(model, graph)


@kernel
def _may_wait(graph: Graph) -> bool:
    """Tell whether the search can go on at a root that is at rest."""
    mind = graph.mind
    depth = int(graph.nodes[mind.best].depth) if mind.node_count else 0
    if mind.phase == EXHAUSTED:
        return depth == 0 and not mind.learned
    wary = mind.learned and (
        header_of(graph.states[AT_ROOT]).no_known_win or mind.start > _SAFE_TICKS
    )
    if wary and mind.start - mind.root_tick >= _LEARNED_PATIENCE:
        return False
    mind.hurried = ticks_left(mind) <= depth + depth // 4 + mind.scout.limit // 20
    return depth == 0 or not mind.hurried


@kernel
def _set_out(model: Model, graph: Graph) -> None:
    """The plan has run out without a win. Extend it, unless it is better to wait."""
    mind, plan, scout = graph.mind, graph.mind.plan, graph.mind.scout
    mind.waiting = scout.settling == 0 and _may_wait(graph)
    if mind.waiting:
        return
    if scout.settling > 0 and not mind.hurried:
        for i in range(scout.settling):
            plan.steps[i] = scout.steps[i]
        plan.at, plan.end, plan.hope = 0, scout.settling, scout.settling
    elif mind.node_count:
        target = int(mind.best) or next_int(model.search.generator, mind.node_count)
        hope_for(graph, target)
        plan.end = plan.hope
        if scout.settling != 0 or mind.hurried:
            plan.end = min((plan.hope + 1) // 2, _MAX_LEG, 1 + mind.start // 2)
    move_root(mind)


@entry(
    signature(
        BYTES,
        from_dtype(NODE)[::1],
        types.int32[::1],
        types.int64[:, ::1],
        types.int64[::1],
        BYTES,
        types.uint8[:, ::1],
    )
)
def choose_action(
    step: Step,
    copy: Copy,
    hash: Hash,
    describe: Describe,
    context: Bytes,
    memory: Bytes,
    real: Bytes,
    mind_memory: Bytes,
    nodes: Array,
    steps: Array,
    queues: Array,
    counts: Array,
    stored: Bytes,
    states: Bytes,
) -> int:
    """Return the action to play in `real`, which stays as it is."""
    model = Model(step, copy, hash, describe, context, memory, memory.view(SEARCH)[0])
    mind: Mind = mind_memory.view(MIND)[0]
    graph = Graph(mind, nodes, steps, queues, counts, stored, states)
    header, digest, plan, last = header_of(real), hash(context, real), mind.plan, mind.last
    _catch_up(mind, header, digest)
    _search(model, graph, real)
    promising = mind.learned and mind.best_merit > _LEAST_GAIN  # as a win without evidence is
    mind.waiting, mind.exhausted = False, mind.phase == EXHAUSTED and not promising
    last.node_count, last.from_root = mind.node_count, plan.at == plan.end
    if last.from_root:
        _set_out(model, graph)
    last.tick, last.source = header.tick + 1, digest
    last.step, last.predicted = step_of(NIL, digest), mind.waiting or plan.at < plan.end
    if plan.at < plan.end:
        last.step = plan.steps[plan.at]
        plan.at += 1
    return action_of(last.step)
