"""Search in worlds of values or a grid. An edit in this folder recompiles it alone."""
