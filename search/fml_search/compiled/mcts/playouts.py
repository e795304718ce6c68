"""Playout policies. Each but `random` is epsilon-greedy, and its greedy action is:

mast    the best by the mean value of (cell, action)          (Finnsson and Björnsson, 2008)
nst     the same, averaged with the n-grams that end with it  (Tak, Winands and Björnsson, 2012)
guided  a step towards the goal of `goal_seeking`
"""

import math

from fml_engine.contract.compiled.generator import next_float, next_int
from fml_engine.contract.compiled.header import Header, header_of
from fml_engine.contract.compiled.jit import kernel
from fml_search.compiled.mcts.goal_seeking import step_towards_goal
from fml_search.compiled.mcts.history import entry_for, ngram_key, unigram_key, visits_of
from fml_search.compiled.mcts.memory import SearchMemory, States
from fml_search.compiled.mcts.settings import (
    GUIDED,
    NST,
    RANDOM,
    SAMPLE,
    Settings,
    choice_at,
    choice_count,
)
from fml_search.compiled.mcts.simulation import step_edge
from fml_search.compiled.mcts.tree import MAX_DEPTH, add_node, child_for
from fml_search.compiled.search import NONE, Model, Search, calls_left


@kernel
def ngram_limit(settings: Settings) -> int:
    """Return the length of the longest n-grams that the history keeps."""
    return settings.max_ngram_size if settings.playout == NST else 1


@kernel
def depth_limit(settings: Settings) -> int:
    """Return the greatest depth of a simulation. Sample MCTS counts its playout from the root."""
    return settings.playout_depth if settings.selection == SAMPLE else MAX_DEPTH


@kernel
def play_out(model: Model, memory: SearchMemory, states: States, node: int) -> None:
    """Play on from `node`. Every step adds a node; for sample MCTS, only the first."""
    header, settings = header_of(states.work), memory.settings
    for step in range(min(settings.playout_depth, depth_limit(settings) - memory.path.length)):
        if header.done or not calls_left(model.search):
            break
        action = _choose(model.search, memory, NONE if step else node, header)
        if step and settings.selection == SAMPLE:
            node = NONE
        if node != NONE:
            memory.tree.nodes[node].width = choice_count(memory.settings, header)
            node = add_node(memory.tree, node, action)
        step_edge(model, memory, states, node, action, True)


@kernel
def _choose(search: Search, memory: SearchMemory, node: int, header: Header) -> int:
    """Return a playout action for which `node` has no child; any, if `node` is `NONE`."""
    settings = memory.settings
    greedy = settings.playout != RANDOM and next_float(search.generator) >= settings.epsilon
    if greedy and settings.playout == GUIDED:
        action, greedy = step_towards_goal(search, memory.goals, memory.board, header), False
        if action != NONE and (node == NONE or child_for(memory.tree, node, action) == NONE):
            return action
    if node == NONE and not greedy:
        return choice_at(header, next_int(search.generator, choice_count(memory.settings, header)))
    best, best_value = NONE, -math.inf
    best_draw = 0.0
    for index in range(choice_count(memory.settings, header)):
        action = choice_at(header, index)
        if node == NONE or child_for(memory.tree, node, action) == NONE:
            value = _ngram_value(search, memory, header.avatar_cell, action) if greedy else 0.0
            draw = next_float(search.generator)
            if best == NONE or value > best_value or (value == best_value and draw > best_draw):
                best, best_value, best_draw = action, value, draw
    return best


@kernel
def _ngram_value(search: Search, memory: SearchMemory, cell: int, action: int) -> float:
    """Average the means of the action and of the well-tried n-grams that it would complete.

    An action that is untried in this cell gets the highest value of the episode.
    """
    history, path, key = memory.history, memory.path, unigram_key(cell, action)
    entry = entry_for(history, key, 1)
    if not visits_of(history, entry, key):
        return search.highest
    total, size = entry.total / entry.visits, 1
    while size < min(ngram_limit(memory.settings), path.length + 1):
        key = ngram_key(key, path, path.length - size)
        entry = entry_for(history, key, size + 1)
        if visits_of(history, entry, key) < memory.settings.min_ngram_visits:
            break
        total, size = total + entry.total / entry.visits, size + 1
    return total / size
