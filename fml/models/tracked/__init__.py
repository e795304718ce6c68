"""Forward models of grids, by way of the objects that can be tracked in them.

A cell model conserves nothing and remembers nothing. So this package finds types, tracks, the
avatar and what each action does, from the transitions alone, and fits a model of `objects` to them.

1. `layers` finds what a cell can show, and what it hides: channels, their combinations, or symbols.
   `markers` finds those that only show another thing's heading.
2. `tracker` follows the objects from frame to frame, by `matching` at least cost.
3. `discovery` tracks a sample, and groups the layers into types with categories and headings.
   `controls` finds the avatar, the actions' directions, and whether they stick.
   `places` finds the cells that matter though they look empty.
4. `training` tracks all episodes, and fits the objects. `choice` sets that against the cell model.

A `state` tracks what it is shown, and `drawing` makes a grid again. `schema` is what is stored.
"""
