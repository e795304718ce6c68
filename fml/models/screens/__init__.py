"""Forward models of screens that are made of tiles.

A screen is read as a grid with a channel for each sprite, and that is modelled as any grid is.

1. `lighting` finds whether some cells are shown lighter or darker, and `discovery` the sprites.
2. `reading` explains each different tile as sprites over the floor, by `compiled.placing`.
3. `training` fits a model of tracked objects or of cells to those grids.

A `state` reads what it is shown, and `drawing` makes a screen of what it predicts.
"""
