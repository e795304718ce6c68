"""The order of expansion. Several queues take turns, so that none can trap the search."""

import math

from fml_engine.contract.compiled.facts import Facts
from fml_engine.contract.compiled.header import mix
from fml_engine.contract.compiled.jit import kernel
from fml_search.compiled.graph.layout import Graph, Mind, Node
from fml_search.compiled.graph.queues import push
from fml_search.compiled.graph.sight import atom_of
from fml_search.compiled.graph.tables import note, recall, tally

_MAX_PAIRS = 64


@kernel
def learn_distances(mind: Mind) -> None:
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
def enqueue(graph: Graph, facts: Facts, number: int) -> None:
    mind = graph.mind
    node: Node = graph.nodes[number]
    board, seen, k = mind.board, mind.seen, mind.knobs
    place = mix(mix(mind.generation, seen.means), seen.spot)
    stage = mix(mix(mix(mind.generation, seen.means), int(seen.score * 1024)), 1)
    if k[7]:
        stage = mix(stage, seen.scenery)
    visits = tally(graph.counts, place)
    staged = tally(graph.counts, mix(stage, seen.spot))
    single = staged if board.added_count == 0 else 1 << 30
    for i in range(board.added_count):
        single = min(
            single,
            tally(
                graph.counts,
                mix(mix(stage, board.added[i]), seen.spot if mind.expansion.calm else 0),
            ),
        )
    pair, distance = single, 0
    for i in range(facts.scenery_count, min(facts.sprite_count, facts.scenery_count + _MAX_PAIRS)):
        if facts.sprites[i].type != facts.avatar.type:
            atom = atom_of(facts.sprites[i])
            known = recall(mind.lore, mix(mind.episode, atom))
            distance += known - 1 if known else int(k[0])
            if board.added_count == 1 and mind.expansion.calm:
                pair = min(
                    pair, tally(graph.counts, mix(mix(mix(stage, board.added[0]), seen.spot), atom))
                )
    if not mind.expansion.calm:
        distance, single, pair = 0, min(single, staged), min(single, staged)
    l1, l2 = math.log2(1 + single), math.log2(1 + pair)
    depth = int(node.depth)
    _push(graph, 0, k[5] * l1 + k[6] * l2 - k[8] * node.gains, depth, number)
    _push(graph, 1, k[1] * l1 + k[2] * l2 + k[3] * distance - k[4] * node.gains, depth, number)
    _push(graph, 2, math.log2(1 + visits) + k[9] * l2, depth, number)


@kernel
def _push(graph: Graph, queue: int, rank: float, depth: int, number: int) -> None:
    push(graph, queue, int((rank + graph.mind.knobs[10] * depth) * 16) * 2048 + depth, number)
