"""Breadth-first initialisation: sample each first action, and keep those that lose least."""

from fml_engine.contract.compiled.header import LOSS, header_of
from fml_engine.contract.compiled.jit import kernel
from fml_search.compiled.mcts.mind import Mind, States
from fml_search.compiled.mcts.selection import is_expanded
from fml_search.compiled.mcts.settings import choice_at, choice_count
from fml_search.compiled.mcts.tree import child_for, reach_child, record
from fml_search.compiled.mcts.walk import knowledge_value, plain_value, sample
from fml_search.compiled.search import (
    NONE,
    Model,
    calls_left,
    may_iterate,
    widen,
)


@kernel
def check_safety(model: Model, mind: Mind, states: States) -> None:
    search, tree, header = model.search, mind.tree, header_of(states.root)
    count, reused = choice_count(mind.settings, header), is_expanded(mind, tree.root, header)
    if calls_left(search) < count or (reused and mind.settings.no_tree_reuse_bfti):
        return
    for index in range(count):
        if reach_child(tree, tree.root, choice_at(header, index)) == NONE:
            return
        mind.checks[index].losses, mind.checks[index].total = 0, 0.0
    rounds, most = 0, 1 if mind.deterministic else mind.settings.max_safety_checks
    while not rounds or (rounds < most and calls_left(search) >= count and may_iterate(search)):
        for index in range(count):
            sample(
                model,
                mind,
                states,
                states.root,
                child_for(tree, tree.root, choice_at(header, index)),
            )
            check = mind.checks[index]
            check.losses += header_of(states.spare).outcome == LOSS
            check.total += plain_value(mind, header_of(states.spare))
            if not rounds and not reused:
                check.total += knowledge_value(model, mind, states.spare)
        rounds += 1
    fewest = rounds
    for index in range(count):
        fewest = min(fewest, mind.checks[index].losses)
    for index in range(count):
        child = tree.nodes[child_for(tree, tree.root, choice_at(header, index))]
        child.unsafe = mind.checks[index].losses > fewest
        if not reused and not child.unsafe and not mind.settings.goal_seeking:
            value = mind.checks[index].total / rounds
            widen(search, value)
            record(child, value, 1.0)
            record(tree.nodes[tree.root], value, 1.0)
