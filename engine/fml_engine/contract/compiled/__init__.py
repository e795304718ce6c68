"""The compiled half of the contract. An edit in this folder recompiles everything."""
