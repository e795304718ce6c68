"""Games of several players: their positions, and one player's seat at them."""
