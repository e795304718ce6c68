"""Monte Carlo tree search. Its kernels are in `compiled/mcts/`."""
