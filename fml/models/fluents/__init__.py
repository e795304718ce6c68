"""Models of GDL games, whose features are the fluents and each role's move.

`targets` makes the training data, with the features of `patterns` for the end. `context` lays the
trees out for the kernels, and `state` runs them.
"""
