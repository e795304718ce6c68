"""The compiled engine. An edit in this folder recompiles all of it.

`field + 0` widens a record's field to 64 bits, so that a kernel is not compiled for each width.
"""
