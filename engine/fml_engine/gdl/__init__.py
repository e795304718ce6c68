"""Games in the Game Description Language, played as propositional networks.

`kif`, `rules` and `checking` read a description, and `grounding` removes its variables, in a large
game after `rewriting` and `splitting`. `strata` checks the ground negations. `propnet` gives each
ground atom a bit of the state, `programs` turns the rules into tests on words of those bits, and
`kernels` runs them.
"""
