"""All that a search keeps for an episode. Large, but only the pages in use take memory."""

from typing import Annotated, NamedTuple

from fml_engine.contract.compiled.header import MAX_ACTIONS
from fml_engine.contract.compiled.jit import Bytes, dtype_of, f64, flag, i64
from fml_search.compiled.mcts.appraisal import Appraisal
from fml_search.compiled.mcts.atoms import AtomSets
from fml_search.compiled.mcts.board import MAX_CELLS, Board
from fml_search.compiled.mcts.goals import Goals
from fml_search.compiled.mcts.history import History
from fml_search.compiled.mcts.knowledge import Knowledge
from fml_search.compiled.mcts.settings import Settings
from fml_search.compiled.mcts.snapshot import Snapshot
from fml_search.compiled.mcts.store import Store
from fml_search.compiled.mcts.tree import Path, Tree


class Check:
    """Sums over the samples of a first action."""

    losses: i64
    total: f64


class Mind:
    settings: Annotated[Settings, Settings]
    move: i64  # counts from 1
    root_tick: i64
    root_score: f64
    root_actions: i64  # a digest of the legal ones
    trials: i64  # of determinism that have passed; -1 once one has failed
    deterministic: flag
    momentum_tested: flag
    no_puzzle: flag  # so the graph search gets no more moves
    informed: flag  # knowledge-based evaluation is on, and the world has a board
    noted: flag  # `before` has the facts of the working state
    before: Annotated[Snapshot, Snapshot]
    first_cell: i64  # to which the simulation's first action led
    store: Annotated[Store, Store]
    appraisal: Annotated[Appraisal, Appraisal]
    checks: Annotated[list[Check], Check, MAX_ACTIONS]
    path: Annotated[Path, Path]
    stays: Annotated[list[int], "i4", MAX_CELLS]  # real ticks spent in each cell
    knowledge: Annotated[Knowledge, Knowledge]
    goals: Annotated[Goals, Goals]
    board: Annotated[Board, Board]
    history: Annotated[History, History]
    atom_sets: Annotated[AtomSets, AtomSets]
    tree: Annotated[Tree, Tree]


MIND = dtype_of(Mind)


class States(NamedTuple):
    root: Bytes
    work: Bytes  # where the simulation is
    spare: Bytes
    ring: Bytes  # of the store
