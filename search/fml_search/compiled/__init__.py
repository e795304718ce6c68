"""The compiled search loops. An edit in this folder recompiles them."""
