"""Sensors for GDL games: the fluents and each role's move."""
