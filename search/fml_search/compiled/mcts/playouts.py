"""Playing on from the selected node: at random, by MAST or by NST."""

import math

from fml_engine.contract.compiled.generator import next_float, next_int
from fml_engine.contract.compiled.header import Header, header_of
from fml_engine.contract.compiled.jit import kernel
from fml_search.compiled.mcts.goals import downhill
from fml_search.compiled.mcts.history import entry_for, item_key, longer_key, visits_of
from fml_search.compiled.mcts.mind import Mind, States
from fml_search.compiled.mcts.settings import (
    GUIDED,
    NST,
    RANDOM,
    SAMPLE,
    Settings,
    choice_at,
    choice_count,
)
from fml_search.compiled.mcts.tree import MAX_DEPTH, add_node, child_for
from fml_search.compiled.mcts.walk import follow
from fml_search.compiled.search import NONE, Model, Search, calls_left


@kernel
def longest_run(settings: Settings) -> int:
    return settings.max_ngram_size if settings.playout == NST else 1


@kernel
def depth_limit(settings: Settings) -> int:
    """Sample MCTS counts its depth from the root."""
    return settings.playout_depth if settings.selection == SAMPLE else MAX_DEPTH


@kernel
def play_out(model: Model, mind: Mind, states: States, node: int) -> None:
    """Every step becomes a node, but for sample MCTS, which adds only the first."""
    header, settings = header_of(states.work), mind.settings
    for step in range(min(settings.playout_depth, depth_limit(settings) - mind.path.length)):
        if header.done or not calls_left(model.search):
            break
        action = _choose(model.search, mind, NONE if step else node, header)
        if step and settings.selection == SAMPLE:
            node = NONE
        if node != NONE:
            mind.tree.nodes[node].width = choice_count(mind.settings, header)
            node = add_node(mind.tree, node, action)
        follow(model, mind, states, node, action, True)


@kernel
def _choose(search: Search, mind: Mind, node: int, header: Header) -> int:
    """Among the actions for which `node` has no child; among all, if it is `NONE`."""
    settings = mind.settings
    greedy = settings.playout != RANDOM and next_float(search.generator) >= settings.epsilon
    if greedy and settings.playout == GUIDED:
        action, greedy = downhill(search, mind.goals, mind.board, header), False
        if action != NONE and (node == NONE or child_for(mind.tree, node, action) == NONE):
            return action
    if node == NONE and not greedy:
        return choice_at(header, next_int(search.generator, choice_count(mind.settings, header)))
    best, best_value = NONE, -math.inf
    best_draw = 0.0
    for index in range(choice_count(mind.settings, header)):
        action = choice_at(header, index)
        if node == NONE or child_for(mind.tree, node, action) == NONE:
            value = _promise(search, mind, header.avatar_cell, action) if greedy else 0.0
            draw = next_float(search.generator)
            if best == NONE or value > best_value or (value == best_value and draw > best_draw):
                best, best_value, best_draw = action, value, draw
    return best


@kernel
def _promise(search: Search, mind: Mind, cell: int, action: int) -> float:
    """The mean of the item, averaged with those of the well-tried runs that it would complete."""
    history, path, key = mind.history, mind.path, item_key(cell, action)
    entry = entry_for(history, key, 1)
    if not visits_of(history, entry, key):
        return search.highest
    total, size = entry.total / entry.visits, 1
    while size < min(longest_run(mind.settings), path.length + 1):
        key = longer_key(key, path, path.length - size)
        entry = entry_for(history, key, size + 1)
        if visits_of(history, entry, key) < mind.settings.min_ngram_visits:
            break
        total, size = total + entry.total / entry.visits, size + 1
    return total / size
