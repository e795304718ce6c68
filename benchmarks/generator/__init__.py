"""Seeded VGDL games with five levels and random type names.

`games.generate` makes a seed's game, either by `mutating` an existing one or by `composing` one.
A composed game is a `Draft` that `mazes`, `galleries` or `physics` fills with an avatar and a goal,
and `barriers` and `mechanics` with the rest. `boards` draws its levels, and `script` holds and
writes the rules of both sorts. `selection` decides which seeds are kept.
"""
