"""Depth-first search of a game of one player."""
