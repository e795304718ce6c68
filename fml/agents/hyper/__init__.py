"""Choosing a planner from the features of a level (Naryzhnyaya, BSc thesis, Maastricht)."""
