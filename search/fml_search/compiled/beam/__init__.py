"""Beam search for the return, with sticky actions taken in expectation.

Each move searches afresh, tick by tick. Every action is tried in each state of the beam, and equal
results are merged. Those with the most reward so far go on, but first one for each cell that the
avatar can be in, so that the beam spreads out while no reward tells the states apart. The states
of the last move's best plan always go on.

Steps are simulated as if every action took effect. With the probability p that the last action l
is played again, the value of a state is then `max_a (1 - p) Q(a) + p Q(l)`, as in expectimax. So
a move that must be made is made early enough to try again. Other chance is not weighed: each step
has its likeliest result. A state that the beam dropped gets most of the value of one that stayed.
"""
