"""A duel of two players with hidden cards."""
