"""Sampling the chosen move many more times, since a rare death hides from a few dozen samples."""

from fml_engine.contract.compiled.header import LOSS, header_of
from fml_engine.contract.compiled.jit import kernel
from fml_search.compiled.mcts.choice import final_action
from fml_search.compiled.mcts.mind import Mind, States
from fml_search.compiled.mcts.tree import child_for, mean_of, record
from fml_search.compiled.mcts.walk import loss_charge
from fml_search.compiled.search import NONE, Model, advance, branch, may_iterate


@kernel
def confirmed_action(model: Model, mind: Mind, states: States) -> int:
    """Spends what is left of the budget."""
    root, outcome = header_of(states.root), header_of(states.spare)
    action = final_action(model.search, mind, root)
    while may_iterate(model.search):
        branch(model, states.root, states.spare)
        advance(model, states.spare, action)
        child = child_for(mind.tree, mind.tree.root, action)
        if outcome.outcome == LOSS and child != NONE:
            node = mind.tree.nodes[child]
            record(node, mean_of(node) - loss_charge(outcome), 0.25)
            action = final_action(model.search, mind, root)
    return action
