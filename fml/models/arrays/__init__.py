"""Models of worlds that show a vector of values or a grid of symbols.

`transitions` gathers the data. `values`, `local` and `legality` make the targets, with the labels
of `labels` and the regressions of `trends`. `context` lays the trees out for the kernels, and
`state` runs them. `support` tells planners where the data lies.
"""
