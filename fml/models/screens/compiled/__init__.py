"""The search for the sprites in a tile."""
