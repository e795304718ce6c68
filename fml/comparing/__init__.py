"""Agents x models x games x levels x seeds, played into one SQLite file."""
