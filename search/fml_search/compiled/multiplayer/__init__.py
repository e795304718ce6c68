"""Searches for games of several players: decoupled UCT, and exhaustive search of one turn."""
