"""The order of expansion. Several queues take turns, so that none can trap the search.

Novelty is counted, not just tested: a node ranks by how often its rarest atom, and its rarest
pair of atoms, have been seen. The counts are kept apart for each *stage*, that is for each score,
inventory and scenery, so that progress makes everything new again.
"""

import math

from fml_engine.contract.compiled.facts import Facts
from fml_engine.contract.compiled.header import mix
from fml_engine.contract.compiled.jit import kernel
from fml_search.compiled.best_first.layout import Graph, Mind, Node
from fml_search.compiled.best_first.queues import push
from fml_search.compiled.best_first.sight import atom_of, cell_of
from fml_search.compiled.best_first.tables import note, recall, tally
from fml_search.compiled.search import NONE

_NOVEL, _GREEDY, _ROAMING = range(3)  # the queues

# A rank of 1 is worth a doubling of a count.
_PAIR_WEIGHT = 2.0  # in the novel queue
_PUSH_WEIGHT = 0.5
_GAIN_WEIGHT = 4.0
_UNKNOWN_PUSHES = 15  # for a sprite with no known way to score

_MAX_SPRITES = 64  # that a rank considers
_RANK_STEPS = 16  # into which a rank of 1 is divided
_DEPTH_BITS = 11  # they hold `MAX_DEPTH`


@kernel
def learn_pushes(mind: Mind) -> None:
    """Learn from the last change how many pushes a sprite in a cell is from scoring."""
    board, gain = mind.board, mind.seen.score - mind.expansion.sight.score
    if gain > 0:
        for i in range(board.added_count):
            note(mind.lore, mix(mind.episode, board.added[i]), 1)
    if gain > 0 or (gain == 0 and board.added_count == board.removed_count == 1):
        onward = 1 if gain > 0 else recall(mind.lore, mix(mind.episode, board.added[0]))
        for i in range(board.removed_count if onward else 0):
            key = mix(mind.episode, board.removed[i])
            if not 0 < recall(mind.lore, key) <= onward:
                note(mind.lore, key, onward + 1)


@kernel
def enqueue(graph: Graph, facts: Facts, number: int, at_rest: bool) -> None:
    """Rank a new node, which `mind.seen`, the board's changes and `facts` describe."""
    mind, seen = graph.mind, graph.mind.seen
    node: Node = graph.nodes[number]
    spot = int(seen.spot) if at_rest else cell_of(seen.spot)
    means = mix(mind.generation, seen.means)
    stage = mix(mix(mix(means, int(seen.score * 1024)), 1), seen.scenery)
    visits = tally(graph.counts, mix(means, spot))
    single = _count_atoms(graph, stage, spot, at_rest)
    pair = _count_pairs(graph, facts, stage, spot, single) if at_rest else single
    pushes = _pushes_left(mind, facts) if at_rest else 0
    singles, pairs = math.log2(1 + single), math.log2(1 + pair)
    promise = _GAIN_WEIGHT * node.gains - _PUSH_WEIGHT * pushes
    _push(graph, _NOVEL, singles + _PAIR_WEIGHT * pairs, number)
    _push(graph, _GREEDY, singles + pairs - promise, number)
    _push(graph, _ROAMING, math.log2(1 + visits), number)


@kernel
def _count_atoms(graph: Graph, stage: int, spot: int, at_rest: bool) -> int:
    """Count the atoms that the last step added, and return the lowest count before.

    At rest the avatar has made the change, so its spot is part of each atom. Otherwise the spot
    is one more atom.
    """
    board = graph.mind.board
    fewest = tally(graph.counts, mix(stage, spot))
    for i in range(board.added_count):
        count = tally(graph.counts, mix(mix(stage, board.added[i]), spot if at_rest else NONE))
        fewest = count if at_rest and i == 0 else min(fewest, count)
    return fewest


@kernel
def _count_pairs(graph: Graph, facts: Facts, stage: int, spot: int, fewest: int) -> int:
    """Do the same for the pairs of a lone added atom with each other sprite."""
    board = graph.mind.board
    if board.added_count == 1:
        added = mix(mix(stage, board.added[0]), spot)
        for i in range(facts.scenery_count, _last_sprite(facts)):
            if facts.sprites[i].type != facts.avatar.type:
                fewest = min(fewest, tally(graph.counts, mix(added, atom_of(facts.sprites[i]))))
    return fewest


@kernel
def _pushes_left(mind: Mind, facts: Facts) -> int:
    pushes = 0
    for i in range(facts.scenery_count, _last_sprite(facts)):
        if facts.sprites[i].type != facts.avatar.type:
            known = recall(mind.lore, mix(mind.episode, atom_of(facts.sprites[i])))
            pushes += known - 1 if known else _UNKNOWN_PUSHES
    return pushes


@kernel
def _last_sprite(facts: Facts) -> int:
    return min(int(facts.sprite_count), int(facts.scenery_count) + _MAX_SPRITES)


@kernel
def _push(graph: Graph, queue: int, rank: float, number: int) -> None:
    """Of equal ranks, the shallowest comes first."""
    depth = int(graph.nodes[number].depth)
    push(graph, queue, (int(rank * _RANK_STEPS) << _DEPTH_BITS) + depth, number)
