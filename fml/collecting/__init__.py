"""Record transitions by playing a game."""
