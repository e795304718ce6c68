"""Best-first graph search. An edit in this folder recompiles it alone."""
