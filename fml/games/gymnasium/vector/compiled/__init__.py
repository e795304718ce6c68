"""The loop over a batch. It calls the functions of a game or a model by their addresses."""
