"""Defaults that the library and the command line share."""

STEPS = 20_000  # of training
TIMED_STEPS = 200_000  # at most, when minutes limit the training; a fit's memory grows with them
LEARNING_STEPS = 2_000  # of an agent that learns while it plays
TEST_STEPS = 3_000
PLANNER = "mcts"
CALLS = 900
TIMED_MS = 40.0  # a move, in the GVGAI learning track
EPISODES = 5  # on each level
TRAINING_LEVELS = 3  # a game's first ones
PORTFOLIO_SIZE = 6  # configurations that `fml tune` keeps for each kind of observation
