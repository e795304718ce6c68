"""The decision process that the simulated steps show, solved by value iteration.

    Q(s, a) = mean reward + discount * sum over s' of count(s, a, s') / count(s, a) * V(s')
    V(s) = the greatest Q(s, a) among the actions tried

Each value is an average of others, so all stay within the bounds that the rewards allow, and the
iteration converges however states are binned (Gordon, 1995). The exploration bonus is backed up in
the same way, from 1 at each untried action.
"""

import math

from fml_engine.contract.compiled.generator import Generator, next_float
from fml_engine.contract.compiled.header import mix
from fml_engine.contract.compiled.jit import kernel
from fml_search.compiled.values.layout import END, MAX_LENGTH, Edge, Memory, Node, Table

_BONUS_DISCOUNT = 0.9
_TRIED_BONUS = 0.02  # after one try; after n, an n-th of it
_MAX_SUCCESSORS = 128  # of an edge; they stand for any further ones
_MAX_MISSING_MASS, _MISSING_MASS_STEPS = 0.03, 128
_ROUNDING = 1e-9


@kernel
def exceeds(value: float, other: float) -> bool:
    """Compare two returns, which count as equal if only rounding parts them."""
    return value - other > _ROUNDING * abs(value)


@kernel
def clear(memory: Memory) -> None:
    table = memory.search.table
    for slot in range(len(memory.slots) if table.nodes else 0):
        memory.slots[slot] = 0
    table.nodes = table.successors = table.untried = table.swept = table.counted = 0
    table.missing_mass, memory.search.trusted = 1.0, False


@kernel
def is_full(memory: Memory) -> bool:
    """Tell whether one more rollout might not fit."""
    table, room = memory.search.table, MAX_LENGTH + 4
    return table.nodes + room > len(memory.nodes) or (
        table.successors + room > len(memory.successors)
    )


@kernel
def update_missing_mass(table: Table, is_new: bool) -> None:
    """Average the missing mass over the latest eighth of the steps, up to a limit."""
    table.counted += 1
    steps = min(16 + table.counted / 8, _MISSING_MASS_STEPS)
    table.missing_mass += (is_new - table.missing_mass) / steps


@kernel
def covers_plans(table: Table) -> bool:
    """Tell whether few of the steps that plans take are new, or nothing at all is left to try."""
    return table.missing_mass < _MAX_MISSING_MASS or (table.nodes > 0 and table.untried == 0)


@kernel
def find_node(memory: Memory, key: int, legal: int, value: float) -> int:
    """Return the node with this key. A new one has `value` until an action is tried there."""
    table, mask = memory.search.table, len(memory.slots) - 1
    slot = mix(1, key) & mask
    while memory.slots[slot] and memory.nodes[memory.slots[slot] - 1].key != key:
        slot = (slot + 1) & mask
    if not memory.slots[slot]:
        new: Node = memory.nodes[table.nodes]
        new.key, new.legal, new.value, new.bonus = key, 0, value, 1.0
        for action in range(memory.edges.shape[1]):
            edge: Edge = memory.edges[table.nodes, action]
            edge.tries, edge.samples, edge.first, edge.reward, edge.bonus = 0, 0, END, 0.0, 1.0
        memory.slots[slot] = table.nodes = table.nodes + 1
    number = int(memory.slots[slot]) - 1
    node: Node = memory.nodes[number]
    if legal & ~node.legal:
        for action in range(memory.edges.shape[1]):
            table.untried += (legal & ~node.legal) >> action & 1
        node.legal |= legal
    return number


@kernel
def record(memory: Memory, source: int, action: int, reward: float, target: int) -> None:
    """Count a simulated step."""
    table = memory.search.table
    edge: Edge = memory.edges[source, action]
    if not edge.tries:
        table.untried -= 1
        edge.value, edge.bonus = memory.nodes[source].value, _TRIED_BONUS
    edge.tries += 1
    edge.reward += (reward - edge.reward) / edge.tries
    link, found, count = int(edge.first), END, 0
    while link != END:
        found = link if memory.successors[link].node == target else found
        link, count = int(memory.successors[link].following), count + 1
    if count == _MAX_SUCCESSORS:
        return
    if found == END:
        found, table.successors = table.successors, table.successors + 1
        new = memory.successors[found]
        new.node, new.count, new.following, edge.first = target, 0, edge.first, found
    memory.successors[found].count += 1
    edge.samples += 1


@kernel
def back_up(memory: Memory, number: int) -> int:
    """Apply Bellman's equation to one node. Return the number of successors read."""
    node: Node = memory.nodes[number]
    best, best_bonus, work = -math.inf, 0.0, 1
    for action in range(memory.edges.shape[1]):
        edge: Edge = memory.edges[number, action]
        if edge.tries:
            value, bonus, link = 0.0, 0.0, int(edge.first)
            while link != END:
                successor = memory.successors[link]
                if successor.node != END:
                    value += successor.count * memory.nodes[successor.node].value
                    bonus += successor.count * memory.nodes[successor.node].bonus
                link, work = int(successor.following), work + 1
            edge.value = edge.reward + memory.search.discount * value / edge.samples
            edge.bonus = max(_TRIED_BONUS / edge.tries, _BONUS_DISCOUNT * bonus / edge.samples)
            best = max(best, edge.value)
        if node.legal >> action & 1:
            best_bonus = max(best_bonus, edge.bonus)
    node.value, node.bonus = best if work > 1 else node.value, best_bonus
    return work


@kernel
def sweep(memory: Memory, work: int) -> None:
    """Go on backing up all nodes in turn, the newest first, until `work` successors are read."""
    table = memory.search.table
    table.unswept += work
    while table.unswept > 0:
        table.swept = (table.swept if table.swept else table.nodes) - 1
        table.unswept -= back_up(memory, int(table.swept))


@kernel
def best_action(memory: Memory, generator: Generator, node: int, legal: int, greedy: bool) -> int:
    """Rank by value if `greedy`, then by exploration bonus, then at random.

    A greedy choice is an untried action only where none was tried.
    """
    top = -math.inf
    for action in range(memory.edges.shape[1] if greedy else 0):
        if legal >> action & 1 and memory.edges[node, action].tries:
            top = max(top, memory.edges[node, action].value)
    best, best_rank = 0, (-1.0, 0.0)
    for action in range(memory.edges.shape[1]):
        edge: Edge = memory.edges[node, action]
        if legal >> action & 1 and (
            top == -math.inf or (edge.tries > 0 and not exceeds(top, edge.value))
        ):
            rank = edge.bonus, next_float(generator)
            if rank > best_rank:
                best, best_rank = action, rank
    return best
