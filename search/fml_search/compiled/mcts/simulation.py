"""Stepping the working state along the tree's edges, and valuing the state that it reaches.

value = game_value + knowledge_value - first_step_penalty
"""

from fml_engine.contract.compiled.header import LOSS, Header, header_of
from fml_engine.contract.compiled.jit import Bytes, kernel
from fml_search.compiled.mcts.board import MAX_CELLS, place_sprites, remove_sprites
from fml_search.compiled.mcts.constants import USE
from fml_search.compiled.mcts.goal_seeking import step_reward
from fml_search.compiled.mcts.knowledge_base import learn_step
from fml_search.compiled.mcts.knowledge_eval import evaluate_state
from fml_search.compiled.mcts.memory import SearchMemory, States
from fml_search.compiled.mcts.settings import PROGRESSIVE_HISTORY
from fml_search.compiled.mcts.snapshot import take_snapshot
from fml_search.compiled.mcts.state_cache import is_cached, load_state, store_state
from fml_search.compiled.mcts.tree import extend
from fml_search.compiled.search import NONE, WIN_VALUE, Model, advance, fork, read_facts

_CACHED_FROM = 3  # a node's visit


@kernel
def restart(model: Model, memory: SearchMemory, states: States) -> None:
    """Begin a simulation at the root."""
    fork(model, states.root, states.work)
    memory.path.length, memory.has_snapshot = 0, False


@kernel
def ensure_snapshot(model: Model, memory: SearchMemory, state: Bytes) -> None:
    """Make `memory.before` describe the working state."""
    if not memory.has_snapshot:
        read_facts(model, state, True)
        take_snapshot(memory.before, model.search.facts, header_of(state))
        memory.has_snapshot = True


@kernel
def step_edge(
    model: Model, memory: SearchMemory, states: States, child: int, action: int, in_playout: bool
) -> None:
    """Step the working state into `child`, and learn from what the step did.

    A state that the child has in the cache is loaded, which saves the call.
    """
    work, ring, cache = states.work, states.ring, memory.cache
    header = header_of(work)
    extend(memory.path, child, header.avatar_cell, action)
    node = memory.tree.nodes[max(child, 0)]
    cached = child != NONE and is_cached(cache, ring, node.state_at)
    has_fresh_sample = child != NONE and node.sample_at >= cache.move_from
    learning = memory.settings.goal_seeking or (memory.uses_knowledge and not cached)
    if learning:
        ensure_snapshot(model, memory, work)
    if cached:
        load_state(model, ring, node.state_at, work)
    elif has_fresh_sample and is_cached(cache, ring, node.sample_at):
        node.sample_at = load_state(model, ring, node.sample_at, work)
    else:
        advance(model, work, action)
    memory.has_snapshot = learning
    if learning:
        facts = model.search.facts
        read_facts(model, work, True)
        if memory.uses_knowledge and not (in_playout and header.outcome == LOSS):
            learn_step(memory.knowledge, memory.board, memory.before, facts, header)
        if memory.settings.goal_seeking:
            reward = step_reward(
                memory.settings, memory.goals, memory.board, memory.before, facts, header
            )
            memory.path.edges[memory.path.length - 1].reward = reward
        take_snapshot(memory.before, facts, header)
    # An ending is never cached, so that a simulation is seldom free of calls.
    if child != NONE and memory.deterministic and not cached and not header.done:
        node.passes += 1
        if node.passes >= _CACHED_FROM:
            node.state_at = store_state(model, cache, ring, work, NONE)
    if memory.path.length == 1:
        memory.first_cell = header.avatar_cell


@kernel
def sample_child(
    model: Model, memory: SearchMemory, states: States, source: Bytes, child: int
) -> None:
    """Play a child's action into the spare state, and cache that for a later descent."""
    node = memory.tree.nodes[child]
    fork(model, source, states.spare)
    advance(model, states.spare, node.action)
    node.sample_at = store_state(model, memory.cache, states.ring, states.spare, node.sample_at)


@kernel
def loss_penalty(header: Header) -> float:
    """Return what a loss costs. Lasting until the episode is cut off costs less than dying."""
    if header.outcome != LOSS:
        return 0.0
    return 0.8 * WIN_VALUE if header.truncated else WIN_VALUE


@kernel
def game_value(memory: SearchMemory, header: Header) -> float:
    """Return the score and the outcome's value. With goal seeking, only a loss counts here."""
    if memory.settings.goal_seeking:
        return -loss_penalty(header)
    return header.score + WIN_VALUE * (header.outcome > 0) - loss_penalty(header)


@kernel
def knowledge_value(model: Model, memory: SearchMemory, state: Bytes) -> float:
    """Return the knowledge-based evaluation, or 0 where it does not apply."""
    header, facts, board = header_of(state), model.search.facts, memory.board
    if not memory.uses_knowledge or header.done or header.avatar_cell < 0:
        return 0.0
    if header.score != memory.root_score and not memory.settings.always_kb:
        return 0.0
    read_facts(model, state, False)
    place_sprites(board, facts)
    value = evaluate_state(memory.eval_stats, memory.knowledge, board, facts, header.avatar_cell)
    remove_sprites(board, facts)
    return value


@kernel
def first_step_penalty(memory: SearchMemory) -> float:
    """With Progressive History, penalise a first step into a much visited cell, and USE."""
    if memory.settings.selection != PROGRESSIVE_HISTORY or not 0 <= memory.first_cell < MAX_CELLS:
        return 0.0
    began_with_use = memory.path.edges[0].action == USE
    return 0.005 * memory.ticks_in_cell[memory.first_cell] + 0.01 * began_with_use


@kernel
def full_value(model: Model, memory: SearchMemory, state: Bytes) -> float:
    value = game_value(memory, header_of(state)) + knowledge_value(model, memory, state)
    return value - first_step_penalty(memory)
