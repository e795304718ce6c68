"""Rolling horizon evolution, compiled: one file for each enhancement."""
