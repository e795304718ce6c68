"""The shift buffer: carry the plans, and what is known about them, over to the next move."""

from fml_engine.contract.compiled.header import Header
from fml_engine.contract.compiled.jit import kernel
from fml_search.compiled.rhea.bandit_mutation import clear_bandits
from fml_search.compiled.rhea.layout import Arm, Evolution, Node, Plan
from fml_search.compiled.search import Search, action_count, legal_action, random_action

DISCOUNT = 0.99


@kernel
def _is_legal(root: Header, action: int) -> bool:
    result = False
    for index in range(action_count(root)):
        result |= legal_action(root, index) == action
    return result


@kernel
def _move_arm(source: Arm, target: Arm) -> None:
    target.pulls, target.gain = source.pulls, DISCOUNT * source.gain


@kernel
def shift(search: Search, evolution: Evolution, root: Header) -> None:
    """Drop each plan's first gene, add a random last one, and discount the bandits and the tree.

    The tree must already be cut down to the subtree of the action played.
    """
    last = evolution.length - 1
    for index in range(evolution.population):
        plan: Plan = evolution.plans[index]
        for position in range(last):
            gene = int(plan.genes[position + 1])
            plan.genes[position] = gene if _is_legal(root, gene) else random_action(search, root)
        plan.genes[last] = random_action(search, root)
    positions, actions = evolution.position_arms, evolution.action_arms
    for position in range(last):
        _move_arm(positions[position + 1], positions[position])
        for action in range(actions.shape[1]):
            _move_arm(actions[position + 1, action], actions[position, action])
    clear_bandits(evolution, last)
    for slot in range(evolution.tree_size[0]):
        node: Node = evolution.nodes[slot]
        node.visits *= DISCOUNT
        node.total *= DISCOUNT
        node.scaled_total *= DISCOUNT
