"""What the tests of several searches use."""

import fml

SECRET = ("LEFT", "UP", "UP", "RIGHT", "DOWN", "LEFT", "RIGHT", "DOWN", "UP", "LEFT")


def tree_size(branches):
    return sum(1 + tree_size(branch.children) for branch in branches)


def share_of_seeds(action, states, **options):
    """The share of 40 seeds for which MCTS, acting in each state in turn, ends with `action`."""
    planners = (fml.MCTS(seed=seed, **options) for seed in range(40))
    return sum([it.act(state) for state in states][-1] == action for it in planners) / 40
