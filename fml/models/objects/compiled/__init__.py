"""The Numba kernels of object models. Any edit in this folder recompiles all of them.

`step` plays one tick, and is the place to start reading.

Data: `codes` (limits and enums), `layout` (the records `Model` and `World`), `board` (sprites),
`buckets` (their spatial hash).
Stages of a step: `actors` (who takes part, and their contacts), `moves`, `collisions`,
`lifecycle`.
What an effect does: `places` and `headings`.
Prediction: `predict`, which uses `trees`, `features`, `selectors` and `paths`.
Explaining an observed tick: `observed`, `likelihood`, `inference`, `recording` and `failures`.
Hidden history: `candidates`. Exploration: `curiosity`. For planners: `describe`.
For the compiler: `inlining`.
The folder `following` has the loop over observed ticks, and `fitting` the survey of a dataset.
"""
