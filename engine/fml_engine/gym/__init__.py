"""Gymnasium environments as games. Importing a module here loads Gymnasium."""
