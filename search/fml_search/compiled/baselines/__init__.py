"""The compiled baselines: OLETS, and one loop for one-step, flat Monte Carlo and random search."""
