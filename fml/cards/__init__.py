"""Predicting the hidden cards of a card game from replays (Dockhorn et al., 2018)."""
