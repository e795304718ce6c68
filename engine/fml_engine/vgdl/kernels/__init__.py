"""The compiled engine. An edit in this folder recompiles all of it."""
