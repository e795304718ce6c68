"""Walks: steps that move the avatar and change nothing else.

They make no nodes. Once the end of such a step is known, it is played again only on the way to
something else, so that the calls go to pushing, collecting and the like.
"""

from fml_engine.contract.compiled.header import mix
from fml_engine.contract.compiled.jit import kernel
from fml_search.compiled.best_first.layout import AT_NODE, WORK, Expansion, Graph, Mind, Walker
from fml_search.compiled.best_first.nodes import find
from fml_search.compiled.best_first.shelves import fetch, holds, shelve
from fml_search.compiled.best_first.sight import cell_of
from fml_search.compiled.search import NONE, Model, advance, branch


@kernel
def walk_key(mind: Mind, spot: int, action: int) -> int:
    """Return the key under which `lore` has the step's end, or 0 if that cannot be trusted."""
    board, cell, shift = mind.board, cell_of(spot), int(mind.shifts[action])
    target = cell + shift
    if not (mind.expansion.calm and shift and 0 <= target < board.columns * board.rows):
        return 0
    if board.before[target] or (
        abs(shift) == 1 and target // board.columns != cell // board.columns
    ):
        return 0
    setting = mix(mix(mind.episode, mind.expansion.sight.means), board.ground[target])
    return mix(mix(setting, spot), action)


@kernel
def _first_in_cell(expansion: Expansion, cell: int) -> int:
    first = int(expansion.first_in_cell[cell])
    current = first < expansion.walker_count and cell_of(expansion.walkers[first].spot) == cell
    return first if current else NONE


@kernel
def add_walker(graph: Graph, spot: int, action: int) -> int:
    """Return a new walker one step from the present one, or `NONE` if the spot has one."""
    expansion = graph.mind.expansion
    other = first = _first_in_cell(expansion, cell_of(spot))
    while other != NONE:
        if expansion.walkers[other].spot == spot:
            return NONE
        other = int(expansion.walkers[other].next_in_cell)
    twin = find(graph, mix(expansion.sight.layout, spot))
    if twin != NONE:
        if graph.nodes[twin].expanded and graph.nodes[twin].shelved != NONE:
            expansion.walker = expansion.walker_count  # the twin's expansion has covered this one
            return NONE
        graph.nodes[twin].expanded = True  # this expansion covers it
    number = int(expansion.walker_count)
    walker: Walker = expansion.walkers[number]
    walker.spot, walker.action, walker.parent = spot, action, expansion.walker
    walker.depth = expansion.walkers[expansion.walker].depth + 1
    walker.shelved, walker.next_in_cell = NONE, first
    expansion.first_in_cell[cell_of(spot)] = number
    expansion.walker_count += 1
    graph.mind.pruned = True
    return number


@kernel
def keep_walker(model: Model, graph: Graph, number: int) -> None:
    """The `WORK` row has just reached this walker."""
    mind, work = graph.mind, graph.states[WORK]
    walker: Walker = mind.expansion.walkers[number]
    walker.hash = model.hash(model.context, work)
    walker.shelved = shelve(model, graph.stored, mind.walker_shelf, work)
    mind.expansion.held = number


@kernel
def approach(model: Model, graph: Graph) -> bool:
    """Put the present walker's state in the `WORK` row, or else spend one call on the way there."""
    expansion, shelf, work = graph.mind.expansion, graph.mind.walker_shelf, graph.states[WORK]
    number, onward = int(expansion.walker), NONE
    while (
        number and number != expansion.held and not holds(shelf, expansion.walkers[number].shelved)
    ):
        number, onward = int(expansion.walkers[number].parent), number
    if number == 0:
        branch(model, graph.states[AT_NODE], work)
    elif number != expansion.held:
        fetch(model, graph.stored, shelf, expansion.walkers[number].shelved, work)
    expansion.held = NONE
    if onward != NONE:
        advance(model, work, int(expansion.walkers[onward].action))
        keep_walker(model, graph, onward)
    return onward == NONE
