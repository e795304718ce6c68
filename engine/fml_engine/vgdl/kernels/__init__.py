"""The compiled engine. An edit in this folder recompiles all of it.

`level` and `world` lay out the context and the state, and `tick.step` plays one tick. "The
reference" is the GVGAI framework, whose results the engine reproduces, quirks included. Lengths are
in pixels unless they say otherwise, and a cell's number is `row * columns + column`.

`field + 0` widens a record's field to 64 bits, so that a kernel is not compiled for each width.
"""
