"""Planners for games of several players. One call of their budget is one simulated game."""
