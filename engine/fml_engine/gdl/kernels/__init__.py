"""The one kernel that evaluates the network of any game."""
