"""The order of expansion: three queues take turns, so that none can trap the search.

An atom is a sprite type in a cell. Width-based search tests whether a state has a new atom or pair
of atoms (Lipovetzky and Geffner, 2017). Here they are counted: s and p are log2(1 + count) for the
node's rarest new atom and rarest pair. The lowest rank goes first:

    novel     s + 2 * p
    greedy    s + p - 4 * gains in score + 0.5 * pushes that the sprites are from scoring
    coverage  log2(1 + nodes with the same pose and inventory)

The counts of atoms are kept apart for each *stage*, that is, each score, inventory and scenery, so
that progress makes everything new again.
"""

import math

from fml_engine.contract.compiled.facts import Facts
from fml_engine.contract.compiled.header import mix
from fml_engine.contract.compiled.jit import kernel
from fml_search.compiled.best_first.hash_tables import assign, increment, lookup
from fml_search.compiled.best_first.layout import Graph, Node, SearchMemory
from fml_search.compiled.best_first.queues import push
from fml_search.compiled.best_first.summary import atom_of, cell_of
from fml_search.compiled.search import NONE

_NOVEL, _GREEDY, _COVERAGE = range(3)  # the queues

# A rank of 1 is worth a doubling of a count.
_PAIR_WEIGHT = 2.0  # in the novel queue
_PUSH_WEIGHT = 0.5
_GAIN_WEIGHT = 4.0
_UNKNOWN_PUSHES = 15  # for a sprite with no known way to score

_MAX_SPRITES = 64  # that a rank considers
_RANK_STEPS = 16  # into which a rank of 1 is divided
_DEPTH_BITS = 11  # they hold `MAX_DEPTH`


@kernel
def learn_pushes(memory: SearchMemory) -> None:
    """Learn from the last change how many pushes a sprite in a cell is from scoring."""
    board, gain = memory.board, memory.latest.score - memory.expansion.summary.score
    if gain > 0:
        for i in range(board.added_count):
            assign(memory.learned, mix(memory.episode, board.added[i]), 1)
    if gain > 0 or (gain == 0 and board.added_count == board.removed_count == 1):
        onward = 1 if gain > 0 else lookup(memory.learned, mix(memory.episode, board.added[0]))
        for i in range(board.removed_count if onward else 0):
            key = mix(memory.episode, board.removed[i])
            if not 0 < lookup(memory.learned, key) <= onward:
                assign(memory.learned, key, onward + 1)


@kernel
def enqueue(graph: Graph, facts: Facts, number: int, at_rest: bool) -> None:
    """Rank a new node, which `memory.latest`, the board's changes and `facts` describe."""
    memory, latest = graph.memory, graph.memory.latest
    node: Node = graph.nodes[number]
    pose = int(latest.pose) if at_rest else cell_of(latest.pose)
    inventory = mix(memory.generation, latest.inventory)
    stage = mix(mix(mix(inventory, int(latest.score * 1024)), 1), latest.scenery)
    visits = increment(graph.counts, mix(inventory, pose))
    single = _count_atoms(graph, stage, pose, at_rest)
    pair = _count_pairs(graph, facts, stage, pose, single) if at_rest else single
    pushes = _pushes_left(memory, facts) if at_rest else 0
    singles, pairs = math.log2(1 + single), math.log2(1 + pair)
    heuristic = _GAIN_WEIGHT * node.gains - _PUSH_WEIGHT * pushes
    _push(graph, _NOVEL, singles + _PAIR_WEIGHT * pairs, number)
    _push(graph, _GREEDY, singles + pairs - heuristic, number)
    _push(graph, _COVERAGE, math.log2(1 + visits), number)


@kernel
def _count_atoms(graph: Graph, stage: int, pose: int, at_rest: bool) -> int:
    """Count the atoms that the last step added, and return the lowest count before.

    At rest the avatar has made the change, so its spot is part of each atom. Otherwise the spot
    is one more atom.
    """
    board = graph.memory.board
    fewest = increment(graph.counts, mix(stage, pose))
    for i in range(board.added_count):
        count = increment(graph.counts, mix(mix(stage, board.added[i]), pose if at_rest else NONE))
        fewest = count if at_rest and i == 0 else min(fewest, count)
    return fewest


@kernel
def _count_pairs(graph: Graph, facts: Facts, stage: int, pose: int, fewest: int) -> int:
    """Count the pairs of a lone added atom with each other sprite, and return the lowest."""
    board = graph.memory.board
    if board.added_count == 1:
        added = mix(mix(stage, board.added[0]), pose)
        for i in range(facts.scenery_count, _last_sprite(facts)):
            if facts.sprites[i].type != facts.avatar.type:
                fewest = min(fewest, increment(graph.counts, mix(added, atom_of(facts.sprites[i]))))
    return fewest


@kernel
def _pushes_left(memory: SearchMemory, facts: Facts) -> int:
    """Sum, over the sprites, the pushes that each is known to need in order to score."""
    pushes = 0
    for i in range(facts.scenery_count, _last_sprite(facts)):
        if facts.sprites[i].type != facts.avatar.type:
            known = lookup(memory.learned, mix(memory.episode, atom_of(facts.sprites[i])))
            pushes += known - 1 if known else _UNKNOWN_PUSHES
    return pushes


@kernel
def _last_sprite(facts: Facts) -> int:
    return min(int(facts.sprite_count), int(facts.scenery_count) + _MAX_SPRITES)


@kernel
def _push(graph: Graph, queue: int, rank: float, number: int) -> None:
    """Queue a node. Of equal ranks, the shallowest comes first."""
    depth = int(graph.nodes[number].depth)
    push(graph, queue, (int(rank * _RANK_STEPS) << _DEPTH_BITS) + depth, number)
