"""Depth-limited search of a game of one player, with a transposition table."""
