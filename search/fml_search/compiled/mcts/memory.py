"""All that the tree search keeps for an episode. It is large, but only pages in use take memory."""

from typing import Annotated, NamedTuple

from fml_engine.contract.compiled.header import MAX_ACTIONS
from fml_engine.contract.compiled.jit import Bytes, dtype_of, f64, flag, i64
from fml_search.compiled.mcts.atoms import AtomSets
from fml_search.compiled.mcts.board import MAX_CELLS, Board
from fml_search.compiled.mcts.goal_seeking import Goals
from fml_search.compiled.mcts.history import History
from fml_search.compiled.mcts.knowledge_base import Knowledge
from fml_search.compiled.mcts.knowledge_eval import EvalStats
from fml_search.compiled.mcts.settings import Settings
from fml_search.compiled.mcts.snapshot import Snapshot
from fml_search.compiled.mcts.state_cache import StateCache
from fml_search.compiled.mcts.tree import Path, Tree


class SafetyCheck:
    """Sums over the samples of one root action."""

    losses: i64
    total: f64  # of their values


class SearchMemory:
    settings: Annotated[Settings, Settings]
    move: i64  # counts from 1
    root_tick: i64
    root_score: f64
    root_actions: i64  # a hash of the legal ones
    passed_trials: i64  # of the test for determinism; -1 once one has failed
    deterministic: flag
    momentum_tested: flag
    not_a_puzzle: flag  # so the graph search gets no more moves
    uses_knowledge: flag  # knowledge-based evaluation is on, and the world has a board
    has_snapshot: flag  # `before` describes the working state
    before: Annotated[Snapshot, Snapshot]
    first_cell: i64  # to which the simulation's first action led
    cache: Annotated[StateCache, StateCache]
    eval_stats: Annotated[EvalStats, EvalStats]
    checks: Annotated[list[SafetyCheck], SafetyCheck, MAX_ACTIONS]  # [root choice]
    path: Annotated[Path, Path]
    ticks_in_cell: Annotated[list[int], "i4", MAX_CELLS]  # [cell], in real play
    knowledge: Annotated[Knowledge, Knowledge]
    goals: Annotated[Goals, Goals]
    board: Annotated[Board, Board]
    history: Annotated[History, History]
    atom_sets: Annotated[AtomSets, AtomSets]
    tree: Annotated[Tree, Tree]


MEMORY = dtype_of(SearchMemory)


class States(NamedTuple):
    """The state buffers of a move."""

    root: Bytes  # the real state, which is only read
    work: Bytes  # where the simulation is
    spare: Bytes  # for one-step lookaheads
    ring: Bytes  # the bytes of the `StateCache`
