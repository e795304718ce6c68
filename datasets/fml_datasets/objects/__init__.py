"""Episodes of worlds that show objects."""
