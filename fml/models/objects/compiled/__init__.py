"""The compiled runtime of object models. An edit in this folder recompiles it."""
