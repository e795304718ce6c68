"""One move: prepare the root, simulate while the budget lasts, and choose."""

from fml_engine.contract.compiled.header import LOSS, header_of
from fml_engine.contract.compiled.interface import Copy, Describe, Hash, Step
from fml_engine.contract.compiled.jit import BYTES, Bytes, entry, kernel
from fml_search.compiled.mcts.appraisal import appraise_root
from fml_search.compiled.mcts.backup import back_up
from fml_search.compiled.mcts.board import MAX_CELLS, clear, lay_out, size_board
from fml_search.compiled.mcts.confirmation import confirmed_action
from fml_search.compiled.mcts.determinism import detect
from fml_search.compiled.mcts.goals import set_goals
from fml_search.compiled.mcts.handover import is_puzzle
from fml_search.compiled.mcts.history import age_history
from fml_search.compiled.mcts.knowledge import age_knowledge
from fml_search.compiled.mcts.loss_avoidance import avoid_loss, may_avoid
from fml_search.compiled.mcts.mind import MIND, Mind, States
from fml_search.compiled.mcts.novelty import judge_novelty
from fml_search.compiled.mcts.playouts import depth_limit, play_out
from fml_search.compiled.mcts.reuse import age_children, take_root
from fml_search.compiled.mcts.safety import check_safety
from fml_search.compiled.mcts.selection import is_expanded, select
from fml_search.compiled.mcts.settings import choice_count
from fml_search.compiled.mcts.walk import follow, full_value, loss_charge, restart
from fml_search.compiled.search import (
    NONE,
    SEARCH,
    UNLIMITED,
    Model,
    calls_left,
    look,
    may_iterate,
    signature,
)


@kernel
def _begin(model: Model, mind: Mind, states: States) -> None:
    header, cell = header_of(states.root), header_of(states.root).avatar_cell
    mind.move += 1
    age_history(mind.history, header.score > mind.root_score)
    mind.root_score = header.score
    if 0 <= cell < MAX_CELLS:
        mind.stays[cell] += 1
    take_root(model, mind, states)
    if mind.settings.detect_determinism:
        detect(model, mind, states)


@kernel
def _survey(model: Model, mind: Mind, states: States) -> None:
    board, settings, facts = mind.board, mind.settings, model.search.facts
    header, cell = header_of(states.root), header_of(states.root).avatar_cell
    if settings.knowledge_eval or settings.goal_seeking:
        look(model, states.root, False)
        size_board(board, facts, cell)
    mind.informed = settings.knowledge_eval and board.cells > 0
    if board.cells:
        lay_out(board, facts)
        if settings.goal_seeking:
            set_goals(mind.goals, board, facts, header)
        if mind.informed:
            age_knowledge(mind.knowledge, board, facts)
            appraise_root(mind.appraisal, mind.knowledge, board, facts, cell)
        clear(board, facts)
    mind.tree.nodes[mind.tree.root].width = choice_count(mind.settings, header)


@kernel
def _descend(model: Model, mind: Mind, states: States) -> int:
    """Return the node at which selection ends."""
    search, tree, header, node = model.search, mind.tree, header_of(states.work), mind.tree.root
    while not header.done and calls_left(search) and mind.path.length < depth_limit(mind.settings):
        age_children(mind, node)
        tree.nodes[node].width = choice_count(mind.settings, header)
        if not is_expanded(mind, node, header):
            break
        untested = mind.settings.novelty_pruning and not tree.nodes[node].tested
        if untested and calls_left(search) > choice_count(mind.settings, header):
            judge_novelty(model, mind, states, node)
        node = select(search, mind, node, header)
        follow(model, mind, states, node, tree.nodes[node].action, False)
    return node


@kernel
def _simulate(model: Model, mind: Mind, states: States) -> None:
    header = header_of(states.work)
    restart(model, mind, states)
    play_out(model, mind, states, _descend(model, mind, states))
    if header.outcome == LOSS and mind.settings.explore_losses and may_avoid(model, mind):
        avoid_loss(model, mind, states)
    else:
        back_up(model.search, mind, full_value(model, mind, states.work), loss_charge(header))


@entry(signature(BYTES, BYTES, BYTES, BYTES))
def choose_action(
    step: Step,
    copy: Copy,
    hash: Hash,
    describe: Describe,
    context: Bytes,
    memory: Bytes,
    root: Bytes,
    work: Bytes,
    spare: Bytes,
    ring: Bytes,
    kept: Bytes,
) -> int:
    """Search from `root`, which stays as it is; `NONE` for a puzzle. `kept` holds the `Mind`."""
    search = memory.view(SEARCH)[0]
    model = Model(step, copy, hash, describe, context, memory, search)
    mind: Mind = kept.view(MIND)[0]
    states = States(root, work, spare, ring)
    _begin(model, mind, states)
    if mind.settings.graph_search and is_puzzle(model, mind, states):
        return NONE
    _survey(model, mind, states)
    if mind.settings.breadth_first_init:
        check_safety(model, mind, states)
    reserve = 0
    if search.max_calls != UNLIMITED and not mind.deterministic:
        reserve = int(mind.settings.confirm_share * calls_left(search))
    search.max_calls -= reserve
    simulations = 0  # one can be free of calls, if it is all in store
    while may_iterate(search) and simulations < search.max_calls:
        _simulate(model, mind, states)
        simulations += 1
    search.max_calls += reserve
    return confirmed_action(model, mind, states)
