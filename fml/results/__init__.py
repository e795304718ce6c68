"""Stored results and their statistics."""
