"""Searches for games of several players."""
