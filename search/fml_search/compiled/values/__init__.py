"""Temporal-difference search. An edit in this folder recompiles it alone."""
