"""Moving the working state down the tree, and valuing where it is."""

from fml_engine.contract.compiled.header import LOSS, Header, header_of
from fml_engine.contract.compiled.jit import Bytes, kernel
from fml_search.compiled.mcts.appraisal import appraise
from fml_search.compiled.mcts.board import MAX_CELLS, clear, lay_out
from fml_search.compiled.mcts.goals import earn
from fml_search.compiled.mcts.knowledge import learn_step
from fml_search.compiled.mcts.mind import Mind, States
from fml_search.compiled.mcts.settings import PROGRESSIVE_HISTORY
from fml_search.compiled.mcts.snapshot import take_snapshot
from fml_search.compiled.mcts.store import holds, load, put
from fml_search.compiled.mcts.tree import extend
from fml_search.compiled.mcts.vocabulary import USE
from fml_search.compiled.search import NONE, WIN_VALUE, Model, advance, branch, look

_STORED_FROM = 3  # a node's visit


@kernel
def restart(model: Model, mind: Mind, states: States) -> None:
    branch(model, states.root, states.work)
    mind.path.length, mind.noted = 0, False


@kernel
def note(model: Model, mind: Mind, state: Bytes) -> None:
    if not mind.noted:
        look(model, state, True)
        take_snapshot(mind.before, model.search.facts, header_of(state))
        mind.noted = True


@kernel
def follow(
    model: Model, mind: Mind, states: States, child: int, action: int, in_playout: bool
) -> None:
    """Take one edge: by a state that the child has in store, or else by one call."""
    work, ring, store = states.work, states.ring, mind.store
    header = header_of(work)
    extend(mind.path, child, header.avatar_cell, action)
    node = mind.tree.nodes[max(child, 0)]
    stored = child != NONE and holds(store, ring, node.state_at)
    watching = mind.settings.goal_seeking or (mind.informed and not stored)
    if watching:
        note(model, mind, work)
    if stored:
        load(model, ring, node.state_at, work)
    elif child != NONE and node.sample_at >= store.move_from and holds(store, ring, node.sample_at):
        node.sample_at = load(model, ring, node.sample_at, work)
    else:
        advance(model, work, action)
    mind.noted = watching
    if watching:
        facts = model.search.facts
        look(model, work, True)
        if mind.informed and not (in_playout and header.outcome == LOSS):
            learn_step(mind.knowledge, mind.board, mind.before, facts, header)
        if mind.settings.goal_seeking:
            reward = earn(mind.goals, mind.board, mind.before, facts, header)
            mind.path.edges[mind.path.length - 1].reward = reward
        take_snapshot(mind.before, facts, header)
    # An ending is never stored, so that a simulation seldom comes free.
    if child != NONE and mind.deterministic and not stored and not header.done:
        node.passes += 1
        if node.passes >= _STORED_FROM:
            node.state_at = put(model, store, ring, work, NONE)
    if mind.path.length == 1:
        mind.first_cell = header.avatar_cell


@kernel
def sample(model: Model, mind: Mind, states: States, source: Bytes, child: int) -> None:
    """Play a child's action into the spare state, and keep that for a later descent."""
    node = mind.tree.nodes[child]
    branch(model, source, states.spare)
    advance(model, states.spare, node.action)
    node.sample_at = put(model, mind.store, states.ring, states.spare, node.sample_at)


@kernel
def loss_charge(header: Header) -> float:
    """Lasting until the episode is cut off beats dying."""
    if header.outcome != LOSS:
        return 0.0
    return 0.8 * WIN_VALUE if header.truncated else WIN_VALUE


@kernel
def plain_value(mind: Mind, header: Header) -> float:
    """With goal seeking, all but a loss is in the rewards of the edges."""
    if mind.settings.goal_seeking:
        return -loss_charge(header)
    return header.score + WIN_VALUE * (header.outcome > 0) - loss_charge(header)


@kernel
def knowledge_value(model: Model, mind: Mind, state: Bytes) -> float:
    header, facts = header_of(state), model.search.facts
    if not mind.informed or header.done or header.avatar_cell < 0:
        return 0.0
    if header.score != mind.root_score and not mind.settings.always_kb:
        return 0.0
    look(model, state, False)
    lay_out(mind.board, facts)
    value = appraise(mind.appraisal, mind.knowledge, mind.board, facts, header.avatar_cell)
    clear(mind.board, facts)
    return value


@kernel
def first_step_penalty(mind: Mind) -> float:
    """Keeps the avatar from lingering."""
    if mind.settings.selection != PROGRESSIVE_HISTORY or not 0 <= mind.first_cell < MAX_CELLS:
        return 0.0
    return 0.005 * mind.stays[mind.first_cell] + 0.01 * (mind.path.edges[0].action == USE)


@kernel
def full_value(model: Model, mind: Mind, state: Bytes) -> float:
    value = plain_value(mind, header_of(state)) + knowledge_value(model, mind, state)
    return value - first_step_penalty(mind)
