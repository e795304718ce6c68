"""What comes before a search: reaching its root, and finding out whether it is safe to wait."""

from fml_engine.contract.compiled.header import LOSS, header_of
from fml_engine.contract.compiled.jit import Bytes, kernel
from fml_search.compiled.best_first.layout import (
    AT_ROOT,
    MAX_DEPTH,
    MAX_SETTLING,
    PICK,
    QUIET_TICKS,
    SAMPLE,
    SCOUT,
    SETTLE,
    WORK,
    Graph,
    action_of,
    step_of,
)
from fml_search.compiled.search import NIL, NONE, Model, advance, branch

UNEASY_TICKS = 4
_MAX_SAMPLES = 8
_CALLS_PER_SCOUTING_CALL = 10


@kernel
def rehearse(model: Model, graph: Graph, real: Bytes) -> None:
    """Play the plan from the real state, up to the root. Give it up if it goes otherwise."""
    mind, plan, state = graph.mind, graph.mind.plan, graph.states[AT_ROOT]
    if plan.rehearsed < plan.at:
        branch(model, real, state)
        plan.rehearsed = plan.at
    if plan.rehearsed < plan.end:
        step = plan.steps[plan.rehearsed]
        advance(model, state, action_of(step))
        plan.rehearsed += 1
        digest = model.hash(model.context, state)
        if header_of(state).done or step != step_of(action_of(step), digest):
            plan.end, plan.rehearsed = plan.at, NONE
        return
    mind.root_tick = mind.start = header_of(state).tick
    mind.root_score, mind.scout.limit = header_of(state).score, mind.start + MAX_DEPTH
    used = int(header_of(state).used)
    mind.scout.first_bytes = mind.scout.first_bytes or used
    mind.scout.most_bytes = max(4 * mind.scout.first_bytes + 2**16, used + 2**12)
    mind.scout.hash, mind.scout.quiet = model.hash(model.context, state), 0
    mind.phase, mind.progress, mind.exact, mind.fewest_losses = SAMPLE, 0, False, 0
    for action in range(len(mind.losses)):
        mind.losses[action] = 0


@kernel
def sample(model: Model, graph: Graph) -> None:
    """Play each first action several times, to see which are risky and whether chance rules."""
    mind, work, header = graph.mind, graph.states[WORK], header_of(graph.states[AT_ROOT])
    choices = int(header.action_count) + 1
    rounds = min(_MAX_SAMPLES, model.search.max_calls // (_CALLS_PER_SCOUTING_CALL * choices))
    if mind.progress >= rounds * choices:
        mind.fewest_losses = mind.losses[NIL]
        for i in range(header.action_count):
            mind.fewest_losses = min(mind.fewest_losses, mind.losses[header.actions[i]])
        branch(model, graph.states[AT_ROOT], graph.states[SCOUT])
        restless = mind.cannot_wait or mind.start < mind.uneasy_until
        mind.phase, mind.progress = PICK if restless else SETTLE, 0
        return
    choice = mind.progress % choices
    action = int(header.actions[choice - 1]) if choice else NIL
    branch(model, graph.states[AT_ROOT], work)
    advance(model, work, action)
    mind.losses[action] += header_of(work).outcome == LOSS
    if choice == 0:
        step = step_of(NIL, model.hash(model.context, work))
        if mind.progress and step != mind.scout.steps[0]:
            mind.uneasy_until = mind.start + UNEASY_TICKS
        mind.scout.steps[0] = step
    mind.progress += 1


@kernel
def _wait(model: Model, graph: Graph) -> None:
    scout, state = graph.mind.scout, graph.states[SCOUT]
    advance(model, state, NIL)
    before, scout.hash = scout.hash, model.hash(model.context, state)
    scout.quiet = scout.quiet + 1 if scout.hash == before and not header_of(state).done else 0


@kernel
def settle(model: Model, graph: Graph) -> None:
    """See whether the world soon comes to rest if the agent waits."""
    mind, scout = graph.mind, graph.mind.scout
    _wait(model, graph)
    scout.steps[mind.progress] = step_of(NIL, scout.hash)
    mind.progress += 1
    most = model.search.max_calls // _CALLS_PER_SCOUTING_CALL
    restless = mind.progress == MAX_SETTLING or (mind.progress >= most and not scout.quiet)
    if scout.quiet == QUIET_TICKS:
        scout.settling = mind.progress - QUIET_TICKS
        scout.running, mind.phase = scout.settling == 0, PICK
    elif restless or header_of(graph.states[SCOUT]).done:
        mind.phase = PICK


@kernel
def scout_ahead(model: Model, graph: Graph) -> None:
    """Wait on in a world at rest, to find its time limit."""
    scout, header = graph.mind.scout, header_of(graph.states[SCOUT])
    _wait(model, graph)
    if not scout.quiet or header.tick >= scout.limit:
        scout.running, scout.limit = False, header.tick
