"""Defaults that the library and the command line share."""

STEPS = 20_000  # of training
TEST_STEPS = 3_000
PLANNER = "mcts"
CALLS = 900
EPISODES = 5  # on each level
TRAINING_LEVELS = 3  # a game's first ones
