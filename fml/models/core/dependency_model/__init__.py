"""One two-slice Bayesian network for a whole model.

A representation reads its training steps into `variables`. `states` makes each discrete,
`structure` chooses the edges, and `tables` gives the probabilities. `nodes` joins these steps.
"""
