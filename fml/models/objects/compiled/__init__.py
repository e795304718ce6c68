"""The Numba kernels of object models. Any edit in this folder recompiles all of them.

`step` plays one tick, and is the place to start reading.

Data: `codes` (limits and enums), `layout` (the records `Model` and `World`), `board` (sprites).
Stages of a step: `actors` (who takes part, and their contacts), `moves`, `lifecycle`.
Prediction: `predict`, which uses `trees`, `raw_features` and `effects`.
Hidden history: `candidates`, `inference` and `consistency`.
Other entries: `follow` (take in an observation), `replay` (teacher forcing), `describe`.
Exploration: `curiosity`. The folder `fitting` has kernels that play does not need.
"""
