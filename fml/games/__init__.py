"""Finding and loading games, and offering them to Gymnasium."""
