"""The compiled interface for a state that is written in Python."""
