"""The coverage policy's route search. An edit in this folder recompiles it."""
