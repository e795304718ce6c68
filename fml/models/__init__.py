"""Learned forward models. Nothing here can reach a game's rules.

A `Model` hands its data to the representation of their kind (`objects`, `arrays`, `fluents`), which
makes a table for each target. The model's learner turns each table into a tree, with an algorithm
of `induction`. `core/protocols.py` states these interfaces.
"""
