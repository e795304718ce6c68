"""The compiled interface for a turn-taking game that is written in Python."""
