"""Sensors, learners and the runtime that they share. Nothing here can reach a game's rules."""
