"""What the search does next. A phase makes one call at a time, so a move can end anywhere.

Each new root is examined once (`root_setup.py`): REACH_ROOT, SAMPLE, SETTLE. Then each node goes
through PICK from a queue, REPLAY to its state, READ_NODE, WAIT, at the root TRY_DRAFT, and EXPAND.
The search ends in WON, or in EXHAUSTED once no node is left.
"""

REACH_ROOT, SAMPLE, SETTLE = range(3)
PICK, REPLAY, READ_NODE, WAIT, TRY_DRAFT, EXPAND = range(3, 9)
WON, EXHAUSTED = range(9, 11)
