"""Episodes of worlds that show values or a grid."""
