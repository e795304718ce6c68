"""One move of MCTS: set the root, simulate while the budget lasts, and choose an action."""

from fml_engine.contract.compiled.header import LOSS, header_of
from fml_engine.contract.compiled.interface import Copy, Describe, Hash, Step
from fml_engine.contract.compiled.jit import BYTES, Bytes, entry, kernel
from fml_search.compiled.mcts.backup import back_up
from fml_search.compiled.mcts.board import MAX_CELLS, place_sprites, remove_sprites, size_board
from fml_search.compiled.mcts.determinism import detect_determinism, is_puzzle
from fml_search.compiled.mcts.final_move import confirmed_action
from fml_search.compiled.mcts.goal_seeking import set_goals
from fml_search.compiled.mcts.history import decay_history
from fml_search.compiled.mcts.knowledge_base import refresh_knowledge
from fml_search.compiled.mcts.knowledge_eval import measure_root
from fml_search.compiled.mcts.loss_avoidance import avoid_loss, may_avoid
from fml_search.compiled.mcts.memory import MEMORY, SearchMemory, States
from fml_search.compiled.mcts.novelty import run_novelty_tests
from fml_search.compiled.mcts.playouts import depth_limit, play_out
from fml_search.compiled.mcts.safety_pruning import check_safety
from fml_search.compiled.mcts.selection import is_expanded, select
from fml_search.compiled.mcts.settings import choice_count
from fml_search.compiled.mcts.simulation import full_value, loss_penalty, restart, step_edge
from fml_search.compiled.mcts.tree_reuse import decay_children, set_root
from fml_search.compiled.search import (
    NONE,
    SEARCH,
    UNLIMITED,
    Model,
    calls_left,
    may_iterate,
    read_facts,
    signature,
)


@kernel
def _begin_move(model: Model, memory: SearchMemory, states: States) -> None:
    """Decay the statistics, set the tree's root and test for determinism."""
    header, cell = header_of(states.root), header_of(states.root).avatar_cell
    memory.move += 1
    decay_history(memory.history, header.score > memory.root_score)
    memory.root_score = header.score
    if 0 <= cell < MAX_CELLS:
        memory.ticks_in_cell[cell] += 1
    set_root(model, memory, states)
    if memory.settings.detect_determinism:
        detect_determinism(model, memory, states)


@kernel
def _read_board(model: Model, memory: SearchMemory, states: States) -> None:
    """Update the goals and the knowledge base from the root's sprites."""
    board, settings, facts = memory.board, memory.settings, model.search.facts
    header, cell = header_of(states.root), header_of(states.root).avatar_cell
    if settings.knowledge_eval or settings.goal_seeking:
        read_facts(model, states.root, False)
        size_board(board, facts, cell)
    memory.uses_knowledge = settings.knowledge_eval and board.cells > 0
    if board.cells:
        place_sprites(board, facts)
        if settings.goal_seeking:
            set_goals(memory.goals, board, facts, header)
        if memory.uses_knowledge:
            refresh_knowledge(memory.knowledge, board, facts)
            measure_root(memory.eval_stats, memory.knowledge, board, facts, cell)
        remove_sprites(board, facts)
    memory.tree.nodes[memory.tree.root].width = choice_count(memory.settings, header)


@kernel
def _select_leaf(model: Model, memory: SearchMemory, states: States) -> int:
    """Descend by `select`, and return the first node that is not fully expanded."""
    search, tree, header, node = model.search, memory.tree, header_of(states.work), memory.tree.root
    max_depth = depth_limit(memory.settings)
    while not header.done and calls_left(search) and memory.path.length < max_depth:
        decay_children(memory, node)
        tree.nodes[node].width = choice_count(memory.settings, header)
        if not is_expanded(memory, node, header):
            break
        untested = memory.settings.novelty_pruning and not tree.nodes[node].tested
        if untested and calls_left(search) > choice_count(memory.settings, header):
            run_novelty_tests(model, memory, states, node)
        node = select(search, memory, node, header)
        step_edge(model, memory, states, node, tree.nodes[node].action, False)
    return node


@kernel
def _simulate(model: Model, memory: SearchMemory, states: States) -> None:
    """Run one iteration: selection, playout and back-up."""
    header = header_of(states.work)
    restart(model, memory, states)
    play_out(model, memory, states, _select_leaf(model, memory, states))
    if header.outcome == LOSS and memory.settings.explore_losses and may_avoid(model, memory):
        avoid_loss(model, memory, states)
    else:
        back_up(model.search, memory, full_value(model, memory, states.work), loss_penalty(header))


@entry(signature(BYTES, BYTES, BYTES, BYTES))
def choose_action(
    step: Step,
    copy: Copy,
    hash: Hash,
    describe: Describe,
    context: Bytes,
    search_bytes: Bytes,
    root: Bytes,
    work: Bytes,
    spare: Bytes,
    ring: Bytes,
    memory_bytes: Bytes,
) -> int:
    """Return the action to play in `root`, or `NONE` to leave a puzzle to the graph search."""
    search = search_bytes.view(SEARCH)[0]
    model = Model(step, copy, hash, describe, context, search_bytes, search)
    memory: SearchMemory = memory_bytes.view(MEMORY)[0]
    states = States(root, work, spare, ring)
    _begin_move(model, memory, states)
    if memory.settings.graph_search and is_puzzle(model, memory, states):
        return NONE
    _read_board(model, memory, states)
    if memory.settings.breadth_first_init:
        check_safety(model, memory, states)
    reserve = 0
    if search.max_calls != UNLIMITED and not memory.deterministic:
        reserve = int(memory.settings.confirm_share * calls_left(search))
    search.max_calls -= reserve
    simulations = 0  # one can be free of calls, if all its states are cached
    while may_iterate(search) and simulations < search.max_calls:
        _simulate(model, memory, states)
        simulations += 1
    search.max_calls += reserve
    return confirmed_action(model, memory, states)
