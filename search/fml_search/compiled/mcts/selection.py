"""The tree policy: UCT (Kocsis and Szepesvári, 2006), and two variants.

    UCT                  Q + c * sqrt(ln N / n)
    Progressive History  UCT + w * H / ((1 - Q) * n + 1)      (Nijssen and Winands, 2010)
    sample               UCT with N + 1, and Q scaled by the parent's worst and best value

N and n are the visits of the parent and the child. Q is the child's mean, scaled to [0, 1] by the
episode's bounds, and H the scaled mean of the action in the avatar's cell. In a deterministic game
UCT's Q is mixmax, 0.75 * mean + 0.25 * best. With goal seeking, Q is instead 1 for the best child,
and falls to 0 at `_REWARD_SPREAD` behind that.
"""

import math

from fml_engine.contract.compiled.generator import next_float
from fml_engine.contract.compiled.header import Header
from fml_engine.contract.compiled.jit import kernel
from fml_search.compiled.mcts.history import history_value_of
from fml_search.compiled.mcts.memory import SearchMemory
from fml_search.compiled.mcts.settings import PROGRESSIVE_HISTORY, SAMPLE, choice_at, choice_count
from fml_search.compiled.mcts.tree import Node, Tree, child_for, mean_of
from fml_search.compiled.search import NONE, Search, normalise, scale

_NOT_NOVEL_PENALTY = 100.0
_TIE_NOISE = 1e-6
_REWARD_SPREAD = 0.5  # with goal seeking, a child this far behind the best counts as the worst


@kernel
def is_expanded(memory: SearchMemory, node: int, header: Header) -> bool:
    """Does the node have a child for every choice in this state?"""
    for index in range(choice_count(memory.settings, header)):
        if child_for(memory.tree, node, choice_at(header, index)) == NONE:
            return False
    return True


@kernel
def select(search: Search, memory: SearchMemory, node: int, header: Header) -> int:
    """Return the child with the highest score, by the formulas above.

    Unsafe children score minus infinity. Those that are not novel come last, unless the parent is
    trapped or its scaled mean is below 0.5.
    """
    settings, parent = memory.settings, memory.tree.nodes[node]
    log_visits = math.log(max(1.0, parent.visits + (settings.selection == SAMPLE)))
    pruning = not parent.trapped and normalise(search, mean_of(parent)) >= 0.5
    top = _best_mean(memory.tree, parent) if settings.goal_seeking else 0.0
    best, best_score = NONE, -math.inf
    for index in range(choice_count(memory.settings, header)):
        child_index = child_for(memory.tree, node, choice_at(header, index))
        child = memory.tree.nodes[child_index]
        visits, mean = max(child.visits, 1e-5), normalise(search, mean_of(child))
        ucb_score = mean
        if settings.goal_seeking:
            mean = ucb_score = max(0.0, 1 + (mean_of(child) - top) / _REWARD_SPREAD)
        elif settings.selection == SAMPLE:
            ucb_score = _normalise_by_parent(parent, mean_of(child))
        elif memory.deterministic and child.visits:
            ucb_score = 0.75 * mean + 0.25 * normalise(search, child.best)  # mixmax
        ucb_score += settings.c * math.sqrt(log_visits / visits)
        if settings.selection == PROGRESSIVE_HISTORY:
            history_value = history_value_of(memory.history, header.avatar_cell, child.action)
            ucb_score += history_value * settings.w / (max(0.0, 1 - mean) * visits + 1)
        ucb_score += _TIE_NOISE * next_float(search.generator)
        ucb_score -= _NOT_NOVEL_PENALTY * (pruning and not child.novel)
        if child.unsafe:
            ucb_score = -math.inf
        if best == NONE or ucb_score > best_score:
            best, best_score = child_index, ucb_score
    return best


@kernel
def _normalise_by_parent(parent: Node, value: float) -> float:
    return scale(value, parent.worst, parent.best) if parent.worst < parent.best else value


@kernel
def _best_mean(tree: Tree, parent: Node) -> float:
    """Return the highest mean among the children that are safe."""
    top, child_index = -math.inf, parent.first_child
    while child_index != NONE:
        child = tree.nodes[child_index]
        if not child.unsafe:
            top = max(top, mean_of(child))
        child_index = child.next_sibling
    return top
