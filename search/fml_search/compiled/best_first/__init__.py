"""Best-first graph search, ordered by novelty as in best-first width search.

See Lipovetzky and Geffner (2017). The graph grows from move to move until it holds a win. Steps
that only move the avatar make no nodes (`walks`), so a node is a push, a pick-up or the like.

Start at `move.py`, which runs the `phases`. `root_setup` examines a new root, `expansion` expands a
node, `children` makes its children and `ranking` orders them. `layout` has all records.
"""
