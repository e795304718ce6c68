"""Breadth-first tree initialisation with safety prepruning (Soemers et al., 2016)."""

from fml_engine.contract.compiled.header import LOSS, header_of
from fml_engine.contract.compiled.jit import kernel
from fml_search.compiled.mcts.memory import SearchMemory, States
from fml_search.compiled.mcts.selection import is_expanded
from fml_search.compiled.mcts.settings import choice_at, choice_count
from fml_search.compiled.mcts.simulation import game_value, knowledge_value, sample_child
from fml_search.compiled.mcts.tree import child_for, find_or_add_child, record
from fml_search.compiled.search import NONE, Model, calls_left, may_iterate, update_bounds


@kernel
def check_safety(model: Model, memory: SearchMemory, states: States) -> None:
    """Sample each root action, and mark as unsafe those that lose more often than the safest.

    Without goal seeking, the samples' mean is the first value of each safe child of a new root.
    """
    search, tree, header = model.search, memory.tree, header_of(states.root)
    count, reused = choice_count(memory.settings, header), is_expanded(memory, tree.root, header)
    if calls_left(search) < count or (reused and memory.settings.no_tree_reuse_bfti):
        return
    for index in range(count):
        if find_or_add_child(tree, tree.root, choice_at(header, index)) == NONE:
            return
        memory.checks[index].losses, memory.checks[index].total = 0, 0.0
    rounds, limit = 0, 1 if memory.deterministic else memory.settings.max_safety_checks
    while not rounds or (rounds < limit and calls_left(search) >= count and may_iterate(search)):
        for index in range(count):
            child_index = child_for(tree, tree.root, choice_at(header, index))
            sample_child(model, memory, states, states.root, child_index)
            check = memory.checks[index]
            check.losses += header_of(states.spare).outcome == LOSS
            check.total += game_value(memory, header_of(states.spare))
            if not rounds and not reused:
                check.total += knowledge_value(model, memory, states.spare)
        rounds += 1
    fewest = rounds
    for index in range(count):
        fewest = min(fewest, memory.checks[index].losses)
    for index in range(count):
        child = tree.nodes[child_for(tree, tree.root, choice_at(header, index))]
        child.unsafe = memory.checks[index].losses > fewest
        if not reused and not child.unsafe and not memory.settings.goal_seeking:
            value = memory.checks[index].total / rounds
            update_bounds(search, value)
            record(child, value, 1.0)
            record(tree.nodes[tree.root], value, 1.0)
