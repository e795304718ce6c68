"""The algorithms that turn a table into a tree, apart from any kind of observation.

All of them judge by minimum description length (MDL): a split, a rule or a parent is kept if it
shortens the code of the labels by more bits than it takes to state.
"""
