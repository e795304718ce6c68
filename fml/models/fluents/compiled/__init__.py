"""The rules of a learned GDL game."""
