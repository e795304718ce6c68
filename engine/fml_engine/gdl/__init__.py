"""Games in the Game Description Language: read, grounded, and played as a network."""
