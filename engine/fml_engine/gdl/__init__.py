"""Games in the Game Description Language, played as propositional networks.

`kif`, `rules` and `checking` read a description, and `grounding` removes its variables. `propnet`
gives each ground atom a bit of the state, `programs` turns the rules into tests on words of those
bits, and `kernels` runs them.
"""
